"""tts-rag in LangChain. It needs only langchain-core."""

from tts_rag.integrations.langchain.chat_model import ChatModelLLM
from tts_rag.integrations.langchain.filtering import TTSRagCompressor, TTSRagRetriever
from tts_rag.integrations.langchain.runnable import TTSRagRunnable

__all__ = ["ChatModelLLM", "TTSRagCompressor", "TTSRagRetriever", "TTSRagRunnable"]

"""Which statements of different sources are about the same thing, and whether they agree."""

from tts_rag.audit.clashes.detector import Effort, Match, compare
from tts_rag.audit.clashes.remarks import Remark, remarks_of

__all__ = ["Effort", "Match", "Remark", "compare", "remarks_of"]

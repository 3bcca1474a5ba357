"""What a document's place says of it: its scope, its editions and its trust."""

"""The files in which an agent leaves word. Apart from the records, which `explain` never loads."""

FINDINGS_FILE, BLOCKED_FILE = ".devplane/findings.md", ".devplane/blocked.md"
NOTE_FILES = (FINDINGS_FILE, BLOCKED_FILE)  # an agent's word to Devplane, and never committed

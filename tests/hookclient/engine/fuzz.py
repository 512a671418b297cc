"""Coverage-guided fuzzing of the engine. Needs atheris, and is not part of the test run.

.venv/bin/python tests/hookclient/engine/fuzz.py -max_total_time=300 CORPUS_FOLDER
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["devplane"]):
    from devplane.hookclient.engine import decide
    from devplane.hookclient.engine.model import Call, TooComplexError
    from devplane.ops.conformance.rulesets import CORPUS
    from support.engine import Bench

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        bench = Bench(Path(top))
        contexts = [bench.context(**rules) for rules in CORPUS]

        def judge(data):
            call = Call("Bash", {"command": data.decode("utf-8", "replace")})
            with contextlib.suppress(TooComplexError):
                decide.judge(call, contexts[len(data) % len(contexts)])

        atheris.Setup(sys.argv, judge)
        atheris.Fuzz()

"""Settings of nbgrader for a course in Go. Run nbgrader in this folder."""

import os
from pathlib import Path

from traitlets.config import Config

c: Config = get_config()  # noqa: F821 (nbgrader defines it)

c.CourseDirectory.course_id = "lanebook"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)

# A panic compiles whatever the function returns, as long as the solution reaches to its end.
c.ClearSolutions.code_stub = {"go": '// YOUR CODE HERE\npanic("no answer yet")'}
c.ClearSolutions.begin_solution_delimeter = "// BEGIN SOLUTION"
c.ClearSolutions.end_solution_delimeter = "// END SOLUTION"
c.ClearHiddenTests.begin_test_delimeter = "// BEGIN HIDDEN TESTS"
c.ClearHiddenTests.end_test_delimeter = "// END HIDDEN TESTS"

# The kernels that nbgrader starts inherit this. Each assignment sets its budgets with %budget, which
# ends a runaway at the same point on every machine. The timeout, in seconds, is a last resort.
os.environ["LANEBOOK_RESTRICTED"] = "1"
c.Execute.timeout = 120

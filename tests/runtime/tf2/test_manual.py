import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import HERE, PROGRAM, RUNTIMES, FolderTest, openvino_library

ROOT = HERE.parent.parent


class Manual(FolderTest):
    def test_every_command_that_it_shows(self):
        """Each page runs from top to bottom among the samples. A comment says where a command exits with 1."""
        count = 0
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            folder = shutil.copytree(ROOT / "resources/samples", self.path(page.name))
            variables = dict(os.environ, PATH=str(Path(PROGRAM).parent) + os.pathsep + os.environ["PATH"],
                             XDG_CONFIG_HOME=folder, PYTHON=str(RUNTIMES / "tf-2.18/bin/python"),
                             OPENVINO=str(openvino_library()))
            blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)).replace("\\\n", "")
            for command in re.findall(r"^graphmedic.*", blocks, re.M):
                done = subprocess.run(["bash", "-c", command], cwd=folder, env=variables, capture_output=True,
                                      text=True)
                self.assertEqual(done.returncode, int("# exits with 1" in command), command + done.stdout + done.stderr)
                count += 1
        self.assertGreater(count, 20)

"""The %%gemmfault magic of IPython, and a kernel that runs under trace."""
from __future__ import annotations

import ast
import json
import linecache
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import cure, observer
from .regions import region

MAGIC = "%%gemmfault"


def _tell_of_cells(compiler: Any) -> None:
    """A cell's file does not exist, so trace is given the text of each as it is compiled."""
    remember = compiler.cache

    def tell(file: str) -> str:
        title = f"In[{compiler._filename_map[file]}]"
        observer.note_cell(file, title, "".join(linecache.getlines(file)))
        return file

    for file in compiler._filename_map:
        tell(file)
    compiler.cache = lambda *arguments, **named: tell(remember(*arguments, **named))


def _execute(shell: Any, tree: ast.Module, file: str) -> Any:
    """Returns the value of the last statement, if that is an expression."""
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return exec(shell.compile(tree, file, "exec"), shell.user_global_ns, shell.user_ns)
    tree.body.pop()
    exec(shell.compile(tree, file, "exec"), shell.user_global_ns, shell.user_ns)
    return eval(shell.compile(ast.Expression(last.value), file, "eval"), shell.user_global_ns, shell.user_ns)


def _print_finding(cell: region) -> None:
    verdict, text = cell.finding()
    print(text)
    if not cell.is_traced:
        print("For a verdict and lines, run `python -m gemmfault install-kernel`, and choose that kernel.")
    elif verdict in ("refaults", "fragmentation") and not cure.was_tried():
        print("\nTo have this kernel recycle its memory, with no edit: import gemmfault; gemmfault.fix()")


def register(shell: Any) -> None:
    if observer.is_loaded:
        _tell_of_cells(shell.compile)

    def gemmfault(line: str, cell: str) -> Any:
        """Runs the cell, and says what its page faults cost, and on which lines."""
        if line.strip() and not line.strip().startswith("#"):
            raise sys.modules["IPython.core.error"].UsageError(f"{MAGIC} takes no arguments")
        # The lines keep the numbers that they have in the cell.
        skipped = cell[: len(cell) - len(cell.lstrip())].count("\n")
        source = f"# {MAGIC}\n" + "\n" * skipped + shell.transform_cell(cell)
        number = max(shell.compile._filename_map.values(), default=0)
        file = shell.compile.cache(source, number, raw_code=source)
        tree = shell.transform_ast(shell.compile.ast_parse(source, file))
        counted = region(f"In[{number}]")
        try:
            with counted:
                return _execute(shell, tree, file)
        finally:
            _print_finding(counted)

    shell.register_magic_function(gemmfault, "cell")


def install_kernel(prefix: str | None) -> str:
    """Returns its folder. Without a prefix, that is among the user's own kernels."""
    from jupyter_client.kernelspec import KernelSpecManager

    command = shutil.which("gemmfault")
    if not command:
        raise FileNotFoundError("the gemmfault command is not on the PATH")
    spec = {
        "argv": [str(Path(command).absolute()), "trace", "--sample", "no", "--output", "/dev/null", "--", sys.executable,
                 "-m", "ipykernel_launcher", "-f", "{connection_file}", "--IPKernelApp.extra_extensions=gemmfault"],
        "display_name": "Python 3 (gemmfault)",
        "language": "python",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "kernel.json").write_text(json.dumps(spec, indent=1))
        return str(KernelSpecManager().install_kernel_spec(folder, "gemmfault", user=not prefix, prefix=prefix))

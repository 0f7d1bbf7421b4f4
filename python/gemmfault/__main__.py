"""python -m gemmfault install-kernel"""
import argparse

from .notebook import install_kernel

parser = argparse.ArgumentParser(prog="python -m gemmfault", description="Adds a Jupyter kernel that runs this Python under trace.")
parser.add_argument("command", choices=["install-kernel"])
parser.add_argument("--prefix", metavar="FOLDER", help="an environment to install it in; by default it is for this user")
arguments = parser.parse_args()
try:
    print(f"The kernel 'Python 3 (gemmfault)' is installed in {install_kernel(arguments.prefix)}")
except ImportError:
    parser.exit(1, "gemmfault: this Python has no Jupyter; install ipykernel first\n")
except OSError as error:
    parser.exit(1, f"gemmfault: {error}\n")

"""Runs cells in a Jupyter kernel, and prints a JSON array of what each gave. Usage: kernel.py NAME CELL...

A cell that sleeps is interrupted.
"""
import json
import sys
import time

from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel(kernel_name=sys.argv[1])
outputs = []


def keep(message):
    content = message["content"]
    outputs[-1] += content.get("text") or content.get("ename") or content.get("data", {}).get("text/plain", "")
    if "asleep" in content.get("text", ""):
        time.sleep(0.2)
        manager.interrupt_kernel()


try:
    for cell in sys.argv[2:]:
        outputs.append("")
        # Otherwise the kernel drops a cell that comes soon after an error.
        client.execute_interactive(cell, output_hook=keep, timeout=60, stop_on_error=False)
finally:
    client.stop_channels()
    manager.shutdown_kernel()
print(json.dumps(outputs))

"""Polars and Arrow, whose own allocators map their memory."""
import time
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
values = np.random.default_rng(5).random(4_000_000)
frame, column = pl.DataFrame({"x": values, "key": np.arange(values.size) % 1000}), pa.array(values)
start = time.perf_counter()
total = 0
for step in range(12):
    total += frame.with_columns(y=pl.col("x") * step + 1).filter(pl.col("x") > 0.2)["y"].sum()
    total += pc.sum(pc.add(pc.multiply(column, step), column)).as_py()
print(time.perf_counter() - start, f"{total:.0f}")

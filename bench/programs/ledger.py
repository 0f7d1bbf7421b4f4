"""pandas: derived columns, filters, groups and a sort over two million rows."""
import time
import numpy as np
import pandas as pd
generator = np.random.default_rng(2)
rows = 2_000_000
frame = pd.DataFrame({"shop": generator.integers(0, 500, rows), "price": generator.random(rows), "count": generator.integers(1, 9, rows)})
start = time.perf_counter()
total = 0
for floor in np.linspace(0.1, 0.5, 8):
    sales = frame.assign(value=frame.price * frame["count"], tax=lambda f: (f.value * 0.2).round(2))
    sales = sales[sales.price > floor]
    total += sales.groupby("shop")[["value", "tax"]].sum().value.max() + sales.value.cumsum().diff().mean()
print(time.perf_counter() - start, f"{total:.4f}")

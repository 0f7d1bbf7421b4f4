"""NumPy: thousands of arrays of 80 KB, each written once and kept."""
import time
import numpy as np
axis = np.linspace(0, 1, 10_000)
start = time.perf_counter()
spectra = [axis * gain for gain in range(6000)]
total = sum(spectrum[::50].sum() for spectrum in spectra)
print(time.perf_counter() - start, f"{total:.3f}")

"""JAX: steps of gradient descent, whose arrays are made anew by its threads."""
import time
import jax
import jax.numpy as jnp
x = jax.random.normal(jax.random.key(0), (3000, 2000))
step = jax.jit(lambda x: x - 0.01 * jnp.tanh(x))
step(x).block_until_ready()
start = time.perf_counter()
for _ in range(40):
    x = (step(x) * 0.999 + 0.001).block_until_ready()
print(time.perf_counter() - start, f"{float(x[::100, ::100].sum()):.2f}")

"""Usage: peer_sort.py IN.npy OUT.npy

Loads, sorts and saves with NumPy, all in memory, and prints its time and memory as JSON.
"""

import json
import resource
import sys
import time

import numpy as np

start = time.perf_counter()
keys = np.load(sys.argv[1])
keys.sort()
np.save(sys.argv[2], keys)
usage = resource.getrusage(resource.RUSAGE_SELF)
stats = {
    "seconds": time.perf_counter() - start,
    "peak_rss_bytes": usage.ru_maxrss * 1024,
}
print(json.dumps({"stats": stats}))

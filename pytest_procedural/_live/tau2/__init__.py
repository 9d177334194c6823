"""Live runs on tau2-bench. Only these modules import tau2, and only once a run starts."""

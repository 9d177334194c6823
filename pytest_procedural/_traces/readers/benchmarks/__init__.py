"""The result files and folders of benchmarks and evaluation harnesses."""

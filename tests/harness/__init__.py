"""What the runtime tests and the conformance run share. Nothing here imports PyTorch."""

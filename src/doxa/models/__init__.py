"""Local models on ONNX Runtime: fetched, assembled and loaded on first use."""

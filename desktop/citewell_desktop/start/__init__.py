"""The pages from which a run starts: welcome, research, its plan, and audit."""

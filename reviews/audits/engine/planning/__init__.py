"""The planner's parts: one module for each stretch of the journey."""

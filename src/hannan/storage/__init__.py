"""The file that holds a saved learner. docs/state.md gives its format."""

"""What the filter sets measure, in compiled code. docs/filters.md defines each quantity."""

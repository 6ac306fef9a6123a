"""The types that every layer shares: settings, partitions, columns, stages, readers and exports."""

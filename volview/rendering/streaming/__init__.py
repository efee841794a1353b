"""Drawing volumes that do not fit: a block at a time, front to back, each as fine as its pixels need."""

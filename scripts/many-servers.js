/* Imported by the suites that run dozens of Kubernetes' programs side by side. The sandbox passes these settings on. */

// API servers spend much of their start collecting garbage.
process.env.GOGC ??= '300';
// With several threads each, they take a sixth more CPU for the same work.
process.env.GOMAXPROCS ??= '1';
// A killed etcd still loses nothing. Only a power cut would, which no test outlives.
process.env.ETCD_UNSAFE_NO_FSYNC ??= 'true';

export const MEBIBYTE = 2 ** 20;

/*
 * Fitted to the peak resident memory of operator v0.0.3, in one run each. About 40 MiB of each peak is the program's
 * file, so the estimate errs high.
 * - 100 control planes, and 0.5, 8.4, 16.4, 32.4 or 64.4 MiB of Secrets: 62, 83, 124, 192 and 381 MiB.
 * - 500 or 2,000 control planes, and only their kubeconfigs: 74 and 114 MiB.
 * - 500 control planes, after a migration to a namespaced build: 82 MiB.
 */
const BASE_BYTES = 64 * MEBIBYTE;
const MEMORY_PER_SECRET_BYTE = 5;
/** A second kubeconfig Secret, since the old one stays, and a share of the backup. */
const ADDED_BYTES_PER_CONTROL_PLANE = 6 * 1024;

/** The peak resident memory of kplane's operator after a migration, from the size of all Secrets before it. */
export function operatorMemory(controlPlanes: number, secretBytes: number): number {
  return BASE_BYTES + MEMORY_PER_SECRET_BYTE * (secretBytes + controlPlanes * ADDED_BYTES_PER_CONTROL_PLANE);
}

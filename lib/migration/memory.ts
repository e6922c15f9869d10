export const MEBIBYTE = 2 ** 20;

/* Fitted to what `npm run bench -- operator-memory` measures. docs/performance.md has the figures. */
const BASE_BYTES = 64 * MEBIBYTE;
const MEMORY_PER_SECRET_BYTE = 5;
/** A second kubeconfig Secret, since the old one stays, and a share of the backup. */
const ADDED_BYTES_PER_CONTROL_PLANE = 6 * 1024;

/** The peak resident memory of kplane's operator after a migration, from the size of all Secrets before it. */
export function operatorMemory(controlPlanes: number, secretBytes: number): number {
  return BASE_BYTES + MEMORY_PER_SECRET_BYTE * (secretBytes + controlPlanes * ADDED_BYTES_PER_CONTROL_PLANE);
}

import type { Lease } from './core';

/** client-go's default, which kplane's operator keeps. */
const DEFAULT_LEASE_SECONDS = 15;

export function leaseMillis({ spec }: Lease): number {
  return (spec?.leaseDurationSeconds ?? DEFAULT_LEASE_SECONDS) * 1000;
}

export function isRenewed(lease: Lease, now: number): boolean {
  const { holderIdentity, renewTime = '' } = lease.spec ?? {};
  return Boolean(holderIdentity) && now - Date.parse(renewTime) < leaseMillis(lease);
}

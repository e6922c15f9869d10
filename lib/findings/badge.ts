import type { FindingsBadge } from '../fleet/api';
import type { Finding } from './finding';

/** A control plane's findings are kept worst first. */
export function badgeOf(findings: Finding[]): FindingsBadge | undefined {
  return findings[0] && { severity: findings[0].severity, count: findings.length };
}

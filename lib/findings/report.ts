import { keyOf } from '../kube/object';
import { CODES, FINDING_CODES } from '../problems/catalogue';
import { SEVERITIES } from '../problems/severity';
import type { FindingsPage, FindingView } from './api';

/** Findings as text for a terminal, grouped by code. */
export function formatReport({ items, counts }: FindingsPage): string {
  const sections = FINDING_CODES.flatMap((code) => {
    const findings = items.filter((finding) => finding.code === code);
    const { severity, risk, remedy } = CODES[code].finding;
    if (findings.length === 0) return [];
    const lines = findings.map((finding) => `  ${lineOf(finding, remedy)}`);
    return [
      `${severity.toUpperCase()} ${code} (${findings.length})`,
      ...lines,
      `  Risk: ${risk}`,
      `  Fix: ${remedy.replaceAll('\n', '\n    ')}`,
      '',
    ];
  });
  const summary = SEVERITIES.map((severity) => `${counts[severity]} ${severity}`).join(', ');
  return [...sections, items.length > 0 ? summary : 'No findings.'].join('\n');
}

function lineOf({ others, message, remedy, ...subject }: FindingView, usualRemedy: string): string {
  const parts = [
    `${keyOf(subject)}:`,
    message,
    others && `Also: ${others.join(', ')}.`,
    remedy !== usualRemedy && remedy,
  ];
  // A message may quote what a tenant wrote, which must not be able to steer the terminal or forge a line.
  return parts
    .filter(Boolean)
    .join(' ')
    .replace(/\p{Cc}/gu, '\uFFFD');
}

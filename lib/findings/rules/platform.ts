import { KPLANE_NAMESPACE, OPERATOR_LEASE, SERVER_DEPLOYMENT } from '../../kplane';
import { plural } from '../../numbers';
import { operatorCauses } from '../../routing/causes';
import type { Network } from '../../routing/network';
import { describePassing } from '../../routing/server-report';
import { STATE_NAMESPACE } from '../../state';
import { findingOf, type Finding } from '../finding';

/** Faults of kplane's installation. Each is reported once, however many control planes it affects. */
export function platformFindings(network: Network, now: number): Finding[] {
  const { strangers, untrusted } = network.serverReport;
  const server = { kind: 'Deployment', namespace: KPLANE_NAMESPACE, name: SERVER_DEPLOYMENT } as const;
  const operator = { kind: 'Lease', namespace: KPLANE_NAMESPACE, name: OPERATOR_LEASE } as const;
  const passing = describePassing(network.impersonation);
  const findings: Finding[] = [];
  const ofServer = (code: Finding['code'], message: string): number =>
    findings.push(findingOf(server, { code, message }));
  if (strangers.answer === 'admitted') ofServer('SharedServerUnprotected', strangers.detail);
  if (passing) ofServer('ImpersonationPassed', passing);
  for (const { origin, fault } of untrusted)
    ofServer('CertificateUntrusted', `The certificate at ${origin} is not signed by a known CA (${fault}).`);
  for (const { message, fix } of operatorCauses(network, now))
    findings.push(findingOf(operator, { code: 'OperatorNotRunning', message, remedy: fix }));
  return findings;
}

/** Planedeck gives no further roles that can write while the webhook is off, but it takes none away. */
export function webhookFindings(unguardedMembers: number): Finding[] {
  if (unguardedMembers === 0) return [];
  const planedeck = { kind: 'Deployment', namespace: STATE_NAMESPACE, name: 'planedeck' } as const;
  const message = `The admission webhook is off, and ${plural(unguardedMembers, 'member')} can write control planes with kubectl.`;
  return [findingOf(planedeck, { code: 'WebhookMissing', message })];
}

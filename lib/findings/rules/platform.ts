import { KPLANE_NAMESPACE, OPERATOR_LEASE, SERVER_DEPLOYMENT } from '../../kplane';
import type { Deployment } from '../../kube/core';
import { operatorCauses } from '../../routing/causes';
import type { Network } from '../../routing/network';
import { findingOf, type Finding } from '../finding';

/** Faults of kplane's installation. Each is reported once, however many control planes it affects. */
export function platformFindings(network: Network, now: number): Finding[] {
  const namespaces = new Set(network.sharedServices().map(({ namespace = '' }) => namespace));
  const servers = [...namespaces].flatMap((namespace) => {
    const deployment = network.serverDeployments.get({ namespace, name: SERVER_DEPLOYMENT });
    const message = deployment && authorizationFault(deployment);
    const subject = { kind: 'Deployment', namespace, name: SERVER_DEPLOYMENT } as const;
    return message ? findingOf(subject, { code: 'SharedServerUnprotected', message }) : [];
  });
  const operator = operatorCauses(network, now).map(({ message, fix }) =>
    findingOf(
      { kind: 'Lease', namespace: KPLANE_NAMESPACE, name: OPERATOR_LEASE },
      { code: 'OperatorNotRunning', message, remedy: fix },
    ),
  );
  return [...servers, ...operator];
}

/** Authorizers are tried in turn, so AlwaysAllow anywhere in the list lets everything through. It is also the default. */
function authorizationFault({ spec }: Deployment): string | undefined {
  const line = spec.template.spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]).join(' ');
  const modes = [...line.matchAll(/--authorization-mode[=\s]+(\S+)/g)].map(([, value = '']) => value);
  if (modes.some((value) => /\bAlwaysAllow\b/.test(value))) {
    return 'The shared API server runs with --authorization-mode=AlwaysAllow.';
  }
  const isUnset = modes.length === 0 && !line.includes('--authorization-config');
  return isUnset ? 'The shared API server sets no --authorization-mode, and the default is AlwaysAllow.' : undefined;
}

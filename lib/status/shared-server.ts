import { KPLANE_NAMESPACE, OPERATOR_CONFIG } from '../kplane';
import type { Deployment } from '../kube/core';
import { CODES } from '../problems/catalogue';
import { describePassing, type Impersonation, type ServerReport } from '../routing/server-report';
import { failing, ok, warning, type Check } from './api';

/** From the operator's configuration. */
export interface OperatorEtcd {
  etcdEndpoints?: string[] | null;
  etcdPrefix?: string | null;
}

const DEFAULT_ETCD_PREFIX = '/registry';

export function sharedServerCheck({ strangers: { answer, detail }, untrusted }: ServerReport): Check {
  const check = { id: 'shared-server', title: 'Shared server' } as const;
  const details = untrusted.map(
    ({ origin, fault }) => `The certificate at ${origin} is not signed by a known CA (${fault}).`,
  );
  const more = details.length > 0 ? { details, remedy: CODES.CertificateUntrusted.finding.remedy } : undefined;
  if (answer === 'admitted')
    return { ...check, ...more, ...failing(detail, CODES.SharedServerUnprotected.finding.remedy) };
  if (answer === 'refused') return { ...check, ...more, level: more ? 'warning' : 'ok', summary: detail };
  const remedy =
    'It needs a control plane, and an address of the server that works from here: --shared-api-url or --external-api-url.';
  return { ...check, ...warning(unknownAnswer(detail), remedy), ...more };
}

export function unknownAnswer(detail: string): string {
  return `Whether the shared API server refuses unauthorised requests is unknown. ${detail}`;
}

export function impersonationCheck(answers: Impersonation[]): Check {
  const check = { id: 'impersonation', title: 'Impersonation' } as const;
  const passing = describePassing(answers);
  const [summary, ...details] = [...(passing ? [passing] : []), ...unknownImpersonation(answers)];
  if (!summary)
    return { ...check, ...ok("No Ready control plane's external URL passes a request to act as a made-up user.") };
  if (passing) return { ...check, ...warning(summary, CODES.ImpersonationPassed.finding.remedy), details };
  const remedy =
    'It needs a Ready control plane whose external URL works from here, at an origin that --external-api-url or --allow-origin names. Or try it yourself: with the shared kubeconfig, "kubectl auth whoami --as nobody" must not answer nobody.';
  return { ...check, ...warning(summary, remedy), details };
}

/** A sentence or two for each question that got no answer. */
export function unknownImpersonation(answers: Impersonation[]): string[] {
  if (answers.length === 0)
    return ['Whether external URLs pass impersonation is unknown. There is no Ready control plane to ask through.'];
  return answers.flatMap(({ way, answer, obstacle }) =>
    answer === 'unknown' ? `Whether impersonation passes through ${way} is unknown. ${obstacle}` : [],
  );
}

/** The operator calls a Destroy done when it has erased nothing, so its settings are all that can be checked. */
export function destroyCheck({ etcdEndpoints, etcdPrefix }: OperatorEtcd, server: Deployment | undefined): Check {
  const check = { id: 'destroy', title: 'Destroy' } as const;
  const setInConfig = (what: string): string =>
    `Set ${what} in the ConfigMap ${KPLANE_NAMESPACE}/${OPERATOR_CONFIG.name}, and restart the operator.`;
  if (!etcdEndpoints?.length) {
    const summary = 'The operator has no etcdEndpoints, so a deletion under Destroy never ends.';
    return { ...check, ...warning(summary, setInConfig('etcdEndpoints')) };
  }
  const erased = asFolder(etcdPrefix || DEFAULT_ETCD_PREFIX);
  const line = server?.spec.template.spec.containers
    .flatMap(({ command = [], args = [] }) => [...command, ...args])
    .join(' ');
  const stored =
    line === undefined ? erased : asFolder(/--etcd-prefix[=\s]+(\S+)/.exec(line)?.[1] ?? DEFAULT_ETCD_PREFIX);
  if (stored.startsWith(erased))
    return { ...check, ...ok(`The operator is set to erase keys under ${erased}. Planedeck cannot see that it does.`) };
  const summary = `The operator erases under ${erased} and the shared API server stores under ${stored}, so Destroy erases nothing.`;
  return { ...check, ...warning(summary, setInConfig(`etcdPrefix to ${stored}`)) };
}

function asFolder(prefix: string): string {
  return `/${prefix}/`.replace(/\/+/g, '/');
}

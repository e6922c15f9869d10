import type { V1ResourceRequirements } from '@kubernetes/client-node';
import { AppError } from '../errors';
import type { Deployment } from '../kube/core';
import { MANAGED_BY, type Json, type ObjectMeta } from '../kube/object';
import { CONTROLLERS_NAMESPACE } from '../state';
import type { Service } from './record';

const CONTROLLERS_LABEL = { 'app.kubernetes.io/name': 'planedeck-controllers' };
export const UID_LABEL = 'planedeck.dev/control-plane-uid';
export const COMPONENT_LABEL = 'app.kubernetes.io/component';

export type Resources = Json<V1ResourceRequirements>;
export const USUAL_RESOURCES: Resources = { requests: { cpu: '20m', memory: '64Mi' }, limits: { memory: '512Mi' } };

/** A stock program holds the Lease of its own name in kube-system. Planedeck's hold `ownLease`, and so never block another's. */
export const PROGRAMS = {
  Controllers: { name: 'kube-controller-manager', ownLease: 'planedeck-controller-manager' },
  Scheduler: { name: 'kube-scheduler', ownLease: 'planedeck-scheduler' },
} satisfies Record<Service, object>;

export const usualImage = (service: Service): string => `registry.k8s.io/${PROGRAMS[service].name}`;

const OLDEST_MINOR = 28;
const FILES = '/etc/planedeck';
const NOBODY = 65532;

/**
 * The controllers that talk to nothing but the API server and need no key, each with the first release that knows its name.
 * It is a list of what may run, so that a later Kubernetes adds nothing to it. The volume controllers are left out, because
 * their plugins connect to addresses and run programs that a PersistentVolume or a StorageClass names. The binder stays out
 * even for static volumes, because the same controller deletes a released volume's host path.
 */
const CONTROLLERS: [name: string, sinceMinor?: number][] = [
  ['clusterrole-aggregation'],
  ['cronjob'],
  ['daemonset'],
  ['deployment'],
  ['disruption'],
  ['endpoints'],
  ['endpointslice'],
  ['endpointslice-mirroring'],
  ['ephemeral-volume'],
  ['garbage-collector'],
  ['horizontal-pod-autoscaler'],
  ['job'],
  ['namespace'],
  ['node-lifecycle'],
  ['persistentvolume-protection'],
  ['persistentvolumeclaim-protection'],
  ['pod-garbage-collector'],
  ['replicaset'],
  ['replicationcontroller'],
  ['resourceclaim', 34],
  ['resourcequota'],
  ['serviceaccount'],
  ['statefulset'],
  ['taint-eviction', 29],
  ['ttl-after-finished'],
  ['volumeattributesclass-protection', 34],
];

/** What `/version` answers. */
export type ServerVersion = Partial<Record<'gitVersion' | 'major' | 'minor', string>>;

/** The tag of the stock images for a server. One that was built without a version in it still knows its minor release. */
export function imageTag({ gitVersion = '', major, minor = '' }: ServerVersion): string {
  const [, release = major === '1' ? parseInt(minor) : NaN, patch = 0] = /^v1\.(\d+)\.(\d+)/.exec(gitVersion) ?? [];
  if (Number(release) >= OLDEST_MINOR) return `v1.${release}.${patch}`;
  const reported = JSON.stringify(gitVersion.slice(0, 60));
  const message = `The shared server reports the version ${reported}, and Planedeck runs controllers only for Kubernetes 1.${OLDEST_MINOR} and later.`;
  throw new AppError('Unavailable', message);
}

export interface ProgramSpec {
  service: Service;
  /** Without a tag. */
  image: string;
  tag: string;
  resources: Resources;
  /** The Secret holds the shared server's CA, which is then published in every namespace. */
  hasRootCa: boolean;
}

export const secretNameOf = (uid: string): string => `controllers-${uid}`;

export function metadataFor(uid: string, name: string, annotations: Record<string, string>): ObjectMeta {
  const labels = { ...MANAGED_BY, ...CONTROLLERS_LABEL, [UID_LABEL]: uid };
  return { namespace: CONTROLLERS_NAMESPACE, name, labels, annotations };
}

function argumentsOf({ service, tag, hasRootCa }: ProgramSpec): string[] {
  const common = [
    `--kubeconfig=${FILES}/kubeconfig`,
    '--secure-port=0',
    `--leader-elect-resource-name=${PROGRAMS[service].ownLease}`,
    // Twice the usual times, so that a replica of Planedeck can go away without ending every program.
    '--leader-elect-lease-duration=30s',
    '--leader-elect-renew-deadline=20s',
    '--leader-elect-retry-period=4s',
  ];
  if (service === 'Scheduler') return common;
  const minor = Number(tag.split('.')[1]);
  const names = CONTROLLERS.flatMap(([name, since = 0]) => (minor >= since ? name : []));
  if (hasRootCa) names.push('root-ca-certificate-publisher');
  return [
    ...common,
    `--controllers=${names.map((name) => `${name}-controller`).join()}`,
    ...(hasRootCa ? [`--root-ca-file=${FILES}/root-ca.crt`] : []),
  ];
}

/** One program of the control plane with this UID. Nothing that a tenant writes goes into its pod. */
export function deploymentFor(uid: string, spec: ProgramSpec, annotations: Record<string, string>): Deployment {
  const { name } = PROGRAMS[spec.service];
  const labels = { ...CONTROLLERS_LABEL, [UID_LABEL]: uid, [COMPONENT_LABEL]: name };
  const container = {
    name,
    image: `${spec.image}:${spec.tag}`,
    command: [name],
    args: argumentsOf(spec),
    resources: spec.resources,
    volumeMounts: [{ name: 'files', mountPath: FILES, readOnly: true }],
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  return {
    metadata: metadataFor(uid, `${name}-${uid}`, annotations),
    spec: {
      replicas: 1,
      strategy: { type: 'Recreate' },
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          terminationGracePeriodSeconds: 2,
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          securityContext: {
            runAsNonRoot: true,
            runAsUser: NOBODY,
            runAsGroup: NOBODY,
            fsGroup: NOBODY,
            seccompProfile: { type: 'RuntimeDefault' },
          },
          containers: [container],
          volumes: [{ name: 'files', secret: { secretName: secretNameOf(uid), defaultMode: 0o440 } }],
        },
      },
    },
  };
}

/** It names the token's file, which client-go reads again every minute. */
export function kubeconfigFor(cluster: object): string {
  const name = 'planedeck';
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster }],
    users: [{ name, user: { tokenFile: 'token' } }],
  });
}

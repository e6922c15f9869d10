import { randomBytes } from 'node:crypto';
import type { V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import {
  COMPONENT_LABEL,
  deploymentFor,
  metadataFor,
  PROGRAMS,
  secretNameOf,
  UID_LABEL,
  type ProgramSpec,
} from '@/lib/controllers/programs';
import type { Service } from '@/lib/controllers/record';
import { orUndefined } from '@/lib/errors';
import type { Deployment, Secret } from '@/lib/kube/core';
import { keyOf, type BuiltIn, type KubeObject } from '@/lib/kube/object';
import { DEPLOYMENTS, resource, SECRETS } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { CONTROLLERS_NAMESPACE } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { secretData } from '../cluster/records';
import { seenIn } from '../cluster/seen';
import { observe } from '../kube/observe';
import type { Reflector } from '../kube/reflector';
import { isSameSecret, sha256 } from '../process/hash';

const PODS = resource<BuiltIn<V1Pod>>('v1', 'Pod', 'pods');

const PATH_ANNOTATION = 'planedeck.dev/cluster-path';
/** Of all that a run was started with. Comparing the objects would not do, since the API server rewrites quantities. */
const DIGEST_ANNOTATION = 'planedeck.dev/digest';
export const TOKENS_ANNOTATION = 'planedeck.dev/tokens';

const TOKEN = /^pdc_([\w-]+?)\.[\w-]{43}$/;
const TOKEN_LIFE_MS = 60 * 60_000;
/** A kubelet and then client-go each take about a minute to pass a new token on, so the one before stays valid. */
const RENEW_AFTER_MS = 20 * 60_000;
const MOST_QUOTED = 400;

const tokensSchema = z.object({
  version: z.literal(1),
  /** The newest first. */
  tokens: z.array(z.object({ hash: z.string(), expiresAt: z.iso.datetime() })),
});
export type Token = z.infer<typeof tokensSchema>['tokens'][number];

/** What one control plane's controllers are started with. */
export interface RunSpec {
  programs: ProgramSpec[];
  /** The Secret's files, apart from the token. */
  files: Record<string, string>;
}

const uidOf = ({ metadata }: KubeObject): string => metadata.labels?.[UID_LABEL] ?? '';
const pathIn = ({ metadata }: KubeObject): string | undefined => metadata.annotations?.[PATH_ANNOTATION];
const digestOf = (spec: RunSpec): string => sha256(JSON.stringify(spec));

/** The controllers' Deployments and Secrets. The Secret is the only record of a token, so deleting it ends the token. */
export class Workloads {
  private readonly secrets = new Store<Secret & { tokens?: Token[] }>();
  private readonly deployments = new Store<Deployment>();
  private readonly secretsOn = new Index(this.secrets, pathIn);
  private readonly deploymentsOn = new Index(this.deployments, pathIn);
  private readonly watches: Pick<Reflector, 'isCurrent' | 'state'>[];

  constructor(private readonly manager: Manager) {
    const selection = { feature: 'Running controllers', namespace: CONTROLLERS_NAMESPACE, labelSelector: UID_LABEL };
    const tokensIn = ({ metadata }: Secret): Token[] | undefined =>
      orUndefined(() => tokensSchema.parse(JSON.parse(metadata.annotations?.[TOKENS_ANNOTATION] ?? '')).tokens);
    this.watches = [
      manager.watches.add(SECRETS, this.secrets, {
        ...selection,
        keep: (secret) => ({ metadata: { ...secret.metadata, managedFields: undefined }, tokens: tokensIn(secret) }),
      }),
      manager.watches.add(DEPLOYMENTS, this.deployments, selection),
    ];
  }

  get areCurrent(): boolean {
    return this.watches.every(({ isCurrent }) => isCurrent);
  }

  get areForbidden(): boolean {
    return this.watches.some(({ state }) => state === 'forbidden');
  }

  /** Calls `visit` with the cluster path of each object that there is, and of each that changes. */
  observe(signal: AbortSignal, visit: (path: string) => void): void {
    const each = (object: KubeObject): void => visit(pathIn(object) ?? '');
    observe(this.secrets, signal, each);
    observe(this.deployments, signal, each);
  }

  /** The cluster paths whose controllers are awake. */
  paths(): string[] {
    return [...this.secretsOn.keys()];
  }

  /** The UID of the control plane that a token is for, with what is stored of the token. It costs no read. */
  find(token: string): (Token & { uid: string }) | undefined {
    const [, uid] = TOKEN.exec(token) ?? [];
    if (!uid) return undefined;
    const found = this.tokensOf(uid).find(({ hash }) => isSameSecret(hash, sha256(token)));
    return found && { ...found, uid };
  }

  tokensOf(uid: string): Token[] {
    return this.secretOf(uid)?.tokens ?? [];
  }

  /** In milliseconds, since when exactly this has been deployed. Undefined if anything is missing or different. */
  startedAt(controlPlane: ControlPlane, spec: RunSpec): number | undefined {
    const path = pathOf(controlPlane);
    const secret = this.secretOf(controlPlane.metadata.uid ?? '');
    const deployments = this.deploymentsOn.get(path);
    const digest = digestOf(spec);
    const isWhole =
      secret?.tokens &&
      deployments.length === spec.programs.length &&
      [secret, ...deployments].every(({ metadata }) => metadata.annotations?.[DIGEST_ANNOTATION] === digest);
    return isWhole ? Date.parse(secret.metadata.creationTimestamp ?? '') : undefined;
  }

  async start(controlPlane: ControlPlane, spec: RunSpec): Promise<void> {
    const { service } = this.manager;
    const { uid = '' } = controlPlane.metadata;
    const annotations = {
      'planedeck.dev/control-plane': keyOf(controlPlane.metadata),
      [PATH_ANNOTATION]: pathOf(controlPlane),
      [DIGEST_ANNOTATION]: digestOf(spec),
    };
    const { token, stored } = newToken(uid, []);
    const metadata = metadataFor(uid, secretNameOf(uid), { ...annotations, ...stored });
    await seenIn(this.secrets, await service.create(SECRETS, { metadata, data: secretData({ ...spec.files, token }) }));
    for (const program of spec.programs)
      await seenIn(this.deployments, await service.create(DEPLOYMENTS, deploymentFor(uid, program, annotations)));
  }

  /** Replaces the token, if it is due. */
  async renew(uid: string): Promise<void> {
    const secret = this.secretOf(uid);
    const [newest] = secret?.tokens ?? [];
    if (!secret || !newest || Date.parse(newest.expiresAt) - Date.now() > TOKEN_LIFE_MS - RENEW_AFTER_MS) return;
    const { token, stored } = newToken(uid, [newest]);
    const patch = {
      metadata: { resourceVersion: secret.metadata.resourceVersion, annotations: stored },
      data: secretData({ token }),
    };
    await seenIn(this.secrets, await this.manager.service.patch(SECRETS, secret.metadata, patch));
  }

  /** Removes what is on a path, the token first, except what belongs to the control plane with the UID `keep`. */
  async stop(path: string, keep?: string): Promise<void> {
    const { service } = this.manager;
    const isGoing = (object: KubeObject): boolean => uidOf(object) !== keep;
    for (const secret of this.secretsOn.get(path).filter(isGoing)) {
      await service.delete(SECRETS, { ...secret.metadata, resourceVersion: undefined });
      await seenIn(this.secrets, secret, { deleted: true });
    }
    for (const deployment of this.deploymentsOn.get(path).filter(isGoing)) {
      await service.delete(DEPLOYMENTS, { ...deployment.metadata, resourceVersion: undefined });
      await seenIn(this.deployments, deployment, { deleted: true });
    }
  }

  /** Why a program's Deployment has no pod, if it says. */
  refusalOf(uid: string, service: Service): string | undefined {
    const deployment = this.deployments.get({
      namespace: CONTROLLERS_NAMESPACE,
      name: `${PROGRAMS[service].name}-${uid}`,
    });
    return deployment?.status?.conditions?.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True')
      ?.message;
  }

  /** Why a program does not run, as far as its Deployment or its pod says. */
  async faultOf(uid: string, service: Service): Promise<string | undefined> {
    const { name } = PROGRAMS[service];
    const say = (...parts: (string | undefined)[]): string =>
      `${name} does not run: ${parts.filter(Boolean).join(': ').slice(0, MOST_QUOTED).replace(/\.$/, '')}.`;
    const refusal = this.refusalOf(uid, service);
    if (refusal) return say(refusal);

    const labelSelector = `${UID_LABEL}=${uid},${COMPONENT_LABEL}=${name}`;
    const { items } = await this.manager.service.list(PODS, { namespace: CONTROLLERS_NAMESPACE, labelSelector });
    const status = items.find(({ metadata }) => !metadata.deletionTimestamp)?.status;
    const unscheduled = status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
    if (unscheduled) return say(unscheduled.reason, unscheduled.message);
    const { state, lastState } = status?.containerStatuses?.[0] ?? {};
    const ended = state?.terminated ?? (state?.waiting && lastState?.terminated);
    if (ended) return say(`it ended with exit code ${ended.exitCode}`, ended.reason);
    const { reason, message } = state?.waiting ?? {};
    return reason && reason !== 'ContainerCreating' ? say(reason, message) : undefined;
  }

  private secretOf(uid: string): (Secret & { tokens?: Token[] }) | undefined {
    return this.secrets.get({ namespace: CONTROLLERS_NAMESPACE, name: secretNameOf(uid) });
  }
}

function newToken(uid: string, earlier: Token[]): { token: string; stored: Record<string, string> } {
  const token = `pdc_${uid}.${randomBytes(32).toString('base64url')}`;
  const newest = { hash: sha256(token), expiresAt: new Date(Date.now() + TOKEN_LIFE_MS).toISOString() };
  return { token, stored: { [TOKENS_ANNOTATION]: JSON.stringify({ version: 1, tokens: [newest, ...earlier] }) } };
}

import { blueprintProblems } from '../blueprints/check';
import { classImpact } from '../classes/rules';
import { isTurnToDestroy } from '../control-planes/deletion';
import { draftControlPlane, type DraftInput } from '../control-planes/draft';
import { lifeEffects } from '../control-planes/effects';
import { pathsNamedBy } from '../endpoints/urls';
import { emptyPath } from '../fleet/choose-path';
import type { Fleet } from '../fleet/fleet';
import type { KnownUrls } from '../guards/endpoint';
import { guard } from '../guards/guard';
import type { Problem } from '../guards/problem';
import { mergePatched } from '../kube/merge-patch';
import { isSameRef, keyOf, type KubeObject } from '../kube/object';
import type { Effect } from '../plan/api';
import { effectivePolicy, pathOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane, Endpoint } from '../schemas/kplane';
import type { ImportedObject } from './prepare';

type WithSpec = KubeObject & { spec: object };

export interface Judgement {
  /** The whole object as it would be written. */
  wanted: WithSpec;
  /** For a new control plane: what to hand to a plain create. */
  input?: DraftInput;
  /** For a change that is merged in. */
  patch?: { metadata: object; spec: object };
  problems: Problem[];
  notes: string[];
  turnsToDestroy: number;
}

export interface Rights {
  platformAdmin: boolean;
  /** Where a tenant's Endpoint may point. */
  known: KnownUrls;
  /** The objects are copies for another namespace. */
  copy?: boolean;
}

/** What importing one object would write, and what the guards say of that. */
export function judge(subject: ImportedObject, fleet: Fleet, { platformAdmin, known, copy }: Rights): Judgement {
  const plain = { notes: [], turnsToDestroy: 0 };
  switch (subject.kind) {
    case 'ControlPlaneClass': {
      const wanted = withSpecReplaced(subject);
      const { problems, turnedToDestroy, rehosted } = classImpact(subject.previous, wanted, fleet);
      const notes = rehosted.length > 0 ? [`It changes the hostname of ${rehosted.length} of its control planes.`] : [];
      return { wanted, problems, notes, turnsToDestroy: turnedToDestroy.length };
    }
    case 'Blueprint':
    case 'ClusterBlueprint': {
      const wanted = withSpecReplaced(subject);
      const inUse = guard({ action: 'changeBlueprint', object: wanted, previous: subject.previous }, fleet);
      return { ...plain, wanted, problems: [...blueprintProblems(wanted), ...inUse] };
    }
    case 'ControlPlaneEndpoint': {
      const { wanted } = merged(subject);
      const limits = platformAdmin ? undefined : known;
      const problems = guard({ action: 'expose', object: wanted, previous: subject.previous, limits }, fleet);
      return { ...plain, wanted, problems };
    }
    case 'ControlPlaneRegistration': {
      const { previous } = subject;
      const { wanted: object, patch } = merged(subject);
      const problems = guard(previous ? { action: 'update', object, previous } : { action: 'create', object }, fleet);
      return { ...plain, wanted: object, patch, problems };
    }
    case 'ControlPlane':
      return subject.previous
        ? judgeEdit(subject.object, subject.previous, fleet)
        : judgeCreate(subject.object, fleet, { platformAdmin, copy });
  }
}

type Pair<T> = { object: T; previous?: T };

function merged<T extends WithSpec>({ object, previous }: Pair<T>): { wanted: T; patch: Judgement['patch'] } {
  const { labels, annotations } = object.metadata;
  const patch = { metadata: { labels, annotations }, spec: object.spec };
  return { wanted: previous ? mergePatched(previous, patch) : object, patch };
}

/** The file's spec takes the place of the old one, so that leaving a field or a variant out removes it. */
export function withSpecReplaced<T extends WithSpec>(pair: Pair<T>): T {
  return { ...merged(pair).wanted, spec: pair.object.spec };
}

const pathsIn = ({ spec }: Endpoint): string[] =>
  [spec.endpoint, spec.externalEndpoint, spec.joinEndpoint].flatMap((url) => pathsNamedBy(url ?? ''));

/** The kplane CLI's Endpoint spells out the bare name, which is not the path that its control plane has or will get. */
export function isSuperseded(endpoint: Endpoint, imported: ControlPlane[], fleet: Fleet): boolean {
  return imported.some(({ metadata, spec }) => {
    if (spec.virtual?.clusterPath || !spec.endpointRef) return false;
    if (!isSameRef({ namespace: metadata.namespace, ...spec.endpointRef }, endpoint.metadata)) return false;
    const existing = fleet.controlPlanes.get(metadata);
    return pathsIn(endpoint).some((path) => !existing || path !== pathOf(existing));
  });
}

export function judgeCreate(
  object: ControlPlane,
  fleet: Fleet,
  { platformAdmin, copy }: Omit<Rights, 'known'>,
): Judgement & { input: DraftInput } {
  const { metadata, spec } = object;
  const clusterPath = spec.virtual?.clusterPath || undefined;
  const endpoint = wantsManagedEndpoint(object) ? undefined : fleet.endpointOf(object);
  const keepsEndpoint = endpoint !== undefined && (clusterPath !== undefined || pathsIn(endpoint).length === 0);
  const input: DraftInput = {
    ...metadata,
    namespace: metadata.namespace ?? '',
    className: spec.classRef?.name,
    deletionPolicy: spec.deletionPolicy,
    // A copy starts empty, even where a control plane of its name has left data.
    clusterPath: copy ? emptyPath(metadata, fleet).value : clusterPath,
    spec: { ...spec, endpointRef: keepsEndpoint ? spec.endpointRef : undefined },
    platformAdmin,
  };
  const { object: wanted, problems } = draftControlPlane(input, fleet);
  const notes = [];
  if (copy) notes.push(`It gets the cluster path "${pathOf(wanted)}", and none of the original's data.`);
  else if (!clusterPath && pathOf(wanted) !== metadata.name)
    notes.push(`It names no cluster path, so it gets "${pathOf(wanted)}", and none of the data at "${metadata.name}".`);
  if (!input.className && wanted.spec.classRef)
    notes.push(`It names no class, so it gets the default, "${wanted.spec.classRef.name}".`);
  if (spec.endpointRef && !keepsEndpoint && !wantsManagedEndpoint(object))
    notes.push('Planedeck will make its Endpoint.');
  return { wanted, input, problems, notes, turnsToDestroy: 0 };
}

/**
 * What creating a control plane from a file does. Unlike a form's plan, it lists retained data even where that is the
 * tenant's own, since a warning beside one of thousands of objects would be missed.
 */
export function importedEffects(object: ControlPlane, problems: Problem[], fleet: Fleet): Effect[] {
  const life = lifeEffects(undefined, object, fleet);
  const retained = problems.find(({ code }) => code === 'RetainedData');
  if (!retained) return life;
  const [name, path] = [keyOf(object.metadata), pathOf(object)];
  const note = `The control plane ${name} is given it. ${retained.message}`;
  const effects: Effect[] = [{ type: 'taken-over', what: 'cluster path', part: 'data', name: path, note }];
  if (effectivePolicy(object, fleet.classOf(object)).policy === 'Destroy')
    effects.push({ type: 'erased', what: 'control plane', part: 'data', name, pin: path, onDeletion: true });
  // The control plane is new, but the data that its expiry puts at stake is not.
  return [...effects, ...life.map((effect) => ({ ...effect, isNew: undefined, pin: path }))];
}

function judgeEdit(given: ControlPlane, previous: ControlPlane, fleet: Fleet): Judgement {
  const { virtual, endpointRef } = given.spec;
  const spec = {
    ...given.spec,
    // An export spells out a path that the object leaves to its default, and that is no change.
    virtual: virtual?.clusterPath === pathOf(previous) ? { ...virtual, clusterPath: undefined } : virtual,
    endpointRef: wantsManagedEndpoint(previous) ? undefined : endpointRef,
  };
  if (spec.virtual && Object.values(spec.virtual).every((value) => value === undefined)) spec.virtual = undefined;
  const { wanted, patch } = merged<ControlPlane>({ object: { ...given, spec }, previous });
  // The right to change the protection is reviewed with the write, and with its dry run.
  const problems = guard({ action: 'update', object: wanted, previous, mayProtect: true }, fleet);
  return { wanted, patch, problems, notes: [], turnsToDestroy: Number(isTurnToDestroy(previous, wanted, fleet)) };
}

/** The first field that the API server left out of its copy, which is how it treats one that it does not know. */
export function prunedField(sent: unknown, stored: unknown, path: string): string | undefined {
  if (sent === undefined) return undefined;
  if (stored === undefined) return path;
  if (typeof sent !== 'object' || sent === null) return undefined;
  return Object.entries(sent)
    .map(([key, value]) => prunedField(value, (stored as Record<string, unknown> | null)?.[key], `${path}.${key}`))
    .find(Boolean);
}

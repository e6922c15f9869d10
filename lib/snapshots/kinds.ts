import { RBAC_GROUP } from '../kube/resources';
import { describeItem } from './item';
import { fieldOwnersOf, isController, isOfStatus, isSetByController, owns } from './ownership';
import { canonicalText, listAt, taking, textAt, valueAt, withValue, type Content, type Path } from './values';
import { bindingOf, CLAIMS, fitClaim, fitVolume, phaseOf, volumeObstacle, VOLUMES } from './volumes';

/* What each built-in kind needs on the way back. */

/** A kind without a rule, such as a custom resource, is written back as it was saved, with its status. */
export interface KindRule {
  /** It describes a machine or a moment, or holds an issued certificate. It is never saved, written or pruned. */
  isUnsaved?: true;
  /** The API server gives it no defaults, so only a mutating webhook or policy can change what was sent. */
  isStoredAsSent?: true;
  /** A controller made it from another object and does so again, so it is neither written nor pruned. */
  isDerived?(object: Content): boolean;
  /** A controller would put it back, so it is not pruned. */
  isRemade?(live: Content): boolean;
  /** The saved object without the values that are allocated or computed, or with those of the live one. */
  fit?(saved: Content, live?: Content): Content;
  /** Whether the saved status is written over the live one. */
  restoresStatus?(saved: Content, live: Content): boolean;
  /** A value that keeps controllers off the new object until its status is back. */
  hold?(saved: Content): [Path, unknown] | undefined;
  /** A controller may rightly delete it as soon as it is back. */
  mayVanish?(saved: Content): boolean;
  /** Why the live object must not be overwritten, and the way on. */
  obstacle?(saved: Content, live: Content): string | undefined;
  /** What it cannot work without, as `describeItem` gives it. A restore of a part also creates those that are missing. */
  needs?(saved: Content): string[];
  /** It is needed if all of these are chosen. */
  serves?(saved: Content): string[];
  /** Rewrites the JSON that is sent. */
  encode?(json: string): string;
}

export const CRD_TYPE = 'customresourcedefinitions.apiextensions.k8s.io';
const CLUSTER_ROLES = `clusterroles.${RBAC_GROUP}`;
const STORAGE_CLASSES = 'storageclasses.storage.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io';

export const never = (): boolean => false;
const untilWritten = (_: Content, live: Content): boolean => !fieldOwnersOf(live).some(isOfStatus);

const AS_SAVED: KindRule = {};
const UNSAVED: KindRule = { isUnsaved: true };
/** The API server works its status out. */
const SERVERS_STATUS: KindRule = { restoresStatus: never };
/** A controller works its status out. The saved one stands in only until that has written its own. */
const CONTROLLERS_STATUS: KindRule = { restoresStatus: untilWritten };

const spec = (...keys: string[]): Path[] => keys.map((key) => ['spec', key]);
const annotation = (key: string): Path => ['metadata', 'annotations', key];
/** A new object gets the saved values at these paths, and one that exists keeps its own. */
const keeping =
  (paths: (saved: Content, live: Content) => Path[]) =>
  (saved: Content, live?: Content): Content =>
    live ? taking(saved, live, paths(saved, live)) : saved;

const named = (type: string, name: string | undefined, namespace?: string): string[] =>
  name ? [describeItem({ type, namespace, name })] : [];
const podNeeds = (pod: unknown): string[] => [
  ...named('priorityclasses.scheduling.k8s.io', textAt(pod, 'spec', 'priorityClassName')),
  ...named('runtimeclasses.node.k8s.io', textAt(pod, 'spec', 'runtimeClassName')),
];
const storageNeeds = (object: unknown): string[] => [
  ...named(STORAGE_CLASSES, textAt(object, 'spec', 'storageClassName')),
  ...named('volumeattributesclasses.storage.k8s.io', textAt(object, 'spec', 'volumeAttributesClassName')),
];
const templateNeeds = (saved: Content): string[] => podNeeds(valueAt(saved, 'spec', 'template'));
const roleNeeds = (saved: Content): string[] =>
  textAt(saved, 'roleRef', 'kind') === 'ClusterRole'
    ? named(CLUSTER_ROLES, textAt(saved, 'roleRef', 'name'))
    : named(`roles.${RBAC_GROUP}`, textAt(saved, 'roleRef', 'name'), saved.metadata.namespace);
const deviceNeeds = (claim: unknown): string[] =>
  listAt(claim, 'spec', 'devices', 'requests')
    .flatMap((request) => [request, valueAt(request, 'exactly'), ...listAt(request, 'firstAvailable')])
    .flatMap((request) => named('deviceclasses.resource.k8s.io', textAt(request, 'deviceClassName')));
const policyBinding = (phase: string): KindRule => ({
  needs: (saved) => named(`${phase}admissionpolicies.${ADMISSION}`, textAt(saved, 'spec', 'policyName')),
});

const WORKLOAD: KindRule = { ...CONTROLLERS_STATUS, needs: templateNeeds };

export const controllerOf = ({ metadata }: Content): string | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller)?.kind;
/** The same object made by hand is not derived, since nothing would make it again. */
const isControllersChild = (object: Content, field = 'spec'): boolean =>
  controllerOf(object) !== undefined && isSetByController(object, field);

const hasPodFinished = (pod: Content): boolean => ['Succeeded', 'Failed'].includes(phaseOf(pod) ?? '');

function fitPod(saved: Content, live?: Content): Content {
  // Admission refuses a priority or an overhead that is not its class's, and the Node that was picked may be gone.
  const computed = spec('priority', 'preemptionPolicy', 'overhead', 'ephemeralContainers');
  if (live) return taking(saved, live, [...computed, ...spec('nodeName', 'schedulingGates')]);
  const isPinned = !hasPodFinished(saved) && fieldOwnersOf(saved).some((owner) => owns(owner, ['spec', 'nodeName']));
  return taking(saved, undefined, isPinned ? computed : [...computed, ...spec('nodeName')]);
}

const hasJobFinished = (job: Content): boolean =>
  listAt(job, 'status', 'conditions').some(
    (each) => ['Complete', 'Failed'].includes(textAt(each, 'type') ?? '') && textAt(each, 'status') === 'True',
  );
const hasJobStarted = (job: Content): boolean =>
  hasJobFinished(job) || textAt(job, 'status', 'startTime') !== undefined;

function fitJob(saved: Content, live?: Content): Content {
  const running = ['active', 'ready', 'terminating'].map((key) => ['status', key]);
  const job = hasJobFinished(saved) ? saved : taking(saved, undefined, running);
  if (valueAt(saved, 'spec', 'manualSelector')) return job;
  const [own, ofTemplate] = [
    ['metadata', 'labels'],
    ['spec', 'template', 'metadata', 'labels'],
  ];
  const uids = [own, ofTemplate].flatMap((labels) =>
    ['controller-uid', 'batch.kubernetes.io/controller-uid'].map((key) => [...labels, key]),
  );
  // A Job without labels is given its template's, with the new UID among them.
  const areGiven = !live && canonicalText(valueAt(saved, ...own)) === canonicalText(valueAt(saved, ...ofTemplate));
  return taking(job, live, [...uids, ...spec('selector'), ...(areGiven ? [own] : [])]);
}

/** A Service cannot change these while it has them. */
function fixedAddresses(saved: Content, live: Content): Path[] {
  const bothHave = (key: string): boolean =>
    [saved, live].every((each) => ![undefined, '', 'None'].includes(valueAt(each, 'spec', key) as string));
  return [
    ...(bothHave('clusterIP') ? spec('clusterIP', 'clusterIPs') : []),
    ...(bothHave('healthCheckNodePort') ? spec('healthCheckNodePort') : []),
  ];
}

const unlessBound =
  (type: string) =>
  (saved: Content, live: Content): boolean =>
    !bindingOf(type, saved) && untilWritten(saved, live);

const REVISION = annotation('deployment.kubernetes.io/revision');
const ROLLOUT = [
  REVISION,
  ...['desired-replicas', 'max-replicas', 'revision-history'].map((key) =>
    annotation(`deployment.kubernetes.io/${key}`),
  ),
  ...spec('replicas'),
];

/** By qualified name. A test fails if the API server stores a kind that is missing here. */
export const KINDS: Record<string, KindRule> = {
  configmaps: { isStoredAsSent: true },
  endpoints: { isDerived: (object) => fieldOwnersOf(object).length > 0 && fieldOwnersOf(object).every(isController) },
  events: UNSAVED,
  limitranges: AS_SAVED,
  namespaces: { ...SERVERS_STATUS, fit: keeping(() => spec('finalizers')) },
  nodes: UNSAVED,
  [CLAIMS.plural]: {
    fit: fitClaim,
    restoresStatus: unlessBound(CLAIMS.plural),
    needs: (saved) => [...named(VOLUMES.plural, textAt(saved, 'spec', 'volumeName')), ...storageNeeds(saved)],
  },
  [VOLUMES.plural]: {
    fit: fitVolume,
    restoresStatus: unlessBound(VOLUMES.plural),
    obstacle: volumeObstacle,
    needs: (saved) => [
      ...named('csidrivers.storage.k8s.io', textAt(saved, 'spec', 'csi', 'driver')),
      ...storageNeeds(saved),
    ],
  },
  pods: {
    isDerived: (pod) => isControllersChild(pod),
    fit: fitPod,
    restoresStatus: (saved, live) =>
      hasPodFinished(saved) && !hasPodFinished(live) && !textAt(live, 'spec', 'nodeName'),
    hold: (saved) =>
      hasPodFinished(saved)
        ? [
            ['spec', 'schedulingGates'],
            [...listAt(saved, 'spec', 'schedulingGates'), { name: 'planedeck.dev/restoring' }],
          ]
        : undefined,
    needs: (saved) => [
      ...podNeeds(saved),
      ...named('serviceaccounts', textAt(saved, 'spec', 'serviceAccountName'), saved.metadata.namespace),
      ...listAt(saved, 'spec', 'volumes').flatMap((volume) =>
        named(CLAIMS.plural, textAt(volume, 'persistentVolumeClaim', 'claimName'), saved.metadata.namespace),
      ),
    ],
  },
  podtemplates: { needs: (saved) => podNeeds(saved.template) },
  replicationcontrollers: WORKLOAD,
  resourcequotas: CONTROLLERS_STATUS,
  secrets: { isStoredAsSent: true },
  serviceaccounts: { isRemade: (live) => live.metadata.name === 'default' && fieldOwnersOf(live).length === 0 },
  services: { ...CONTROLLERS_STATUS, fit: keeping(fixedAddresses) },

  [`mutatingadmissionpolicies.${ADMISSION}`]: AS_SAVED,
  [`mutatingadmissionpolicybindings.${ADMISSION}`]: policyBinding('mutating'),
  [`mutatingwebhookconfigurations.${ADMISSION}`]: AS_SAVED,
  [`validatingadmissionpolicies.${ADMISSION}`]: SERVERS_STATUS,
  [`validatingadmissionpolicybindings.${ADMISSION}`]: policyBinding('validating'),
  [`validatingwebhookconfigurations.${ADMISSION}`]: AS_SAVED,
  [CRD_TYPE]: SERVERS_STATUS,
  'apiservices.apiregistration.k8s.io': SERVERS_STATUS,

  'controllerrevisions.apps': {
    fit: keeping((saved) => (isControllersChild(saved, 'data') ? [['revision']] : [])),
    // Controllers compare a revision's data byte for byte, and Go escapes these. Other bytes would start a rollout.
    encode: (json) =>
      json.replace(/[<>&\u2028\u2029]/g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`),
  },
  'daemonsets.apps': { ...WORKLOAD, fit: keeping(() => [annotation('deprecated.daemonset.template.generation')]) },
  'deployments.apps': { ...WORKLOAD, fit: keeping(() => [REVISION]) },
  'replicasets.apps': { ...WORKLOAD, fit: keeping((saved) => (isControllersChild(saved) ? ROLLOUT : [])) },
  'statefulsets.apps': {
    ...WORKLOAD,
    needs: (saved) => [...templateNeeds(saved), ...listAt(saved, 'spec', 'volumeClaimTemplates').flatMap(storageNeeds)],
  },
  'horizontalpodautoscalers.autoscaling': CONTROLLERS_STATUS,
  'cronjobs.batch': {
    ...CONTROLLERS_STATUS,
    // With an old time it would at once make up for a run that may well have taken place.
    fit: (saved) =>
      withValue(withValue(saved, ['status', 'lastScheduleTime'], undefined), ['status', 'active'], undefined),
    needs: (saved) => podNeeds(valueAt(saved, 'spec', 'jobTemplate', 'spec', 'template')),
  },
  'jobs.batch': {
    fit: fitJob,
    restoresStatus: (saved, live) => hasJobStarted(saved) && !hasJobStarted(live),
    hold: (saved) => (hasJobStarted(saved) ? [['spec', 'suspend'], true] : undefined),
    mayVanish: (saved) =>
      hasJobFinished(saved) &&
      (controllerOf(saved) === 'CronJob' || valueAt(saved, 'spec', 'ttlSecondsAfterFinished') !== undefined),
    needs: templateNeeds,
  },

  'certificatesigningrequests.certificates.k8s.io': UNSAVED,
  'clustertrustbundles.certificates.k8s.io': AS_SAVED,
  'podcertificaterequests.certificates.k8s.io': UNSAVED,
  'leasecandidates.coordination.k8s.io': UNSAVED,
  'leases.coordination.k8s.io': UNSAVED,
  'endpointslices.discovery.k8s.io': {
    isDerived: ({ metadata }) =>
      /^endpointslice(mirroring)?-controller\.k8s\.io$/.test(
        metadata.labels?.['endpointslice.kubernetes.io/managed-by'] ?? '',
      ),
  },
  'events.events.k8s.io': UNSAVED,
  'flowschemas.flowcontrol.apiserver.k8s.io': {
    ...SERVERS_STATUS,
    needs: (saved) =>
      named(
        'prioritylevelconfigurations.flowcontrol.apiserver.k8s.io',
        textAt(saved, 'spec', 'priorityLevelConfiguration', 'name'),
      ),
  },
  'prioritylevelconfigurations.flowcontrol.apiserver.k8s.io': SERVERS_STATUS,
  'storageversions.internal.apiserver.k8s.io': UNSAVED,
  'storageversionmigrations.storagemigration.k8s.io': UNSAVED,

  'ingressclasses.networking.k8s.io': AS_SAVED,
  'ingresses.networking.k8s.io': {
    ...CONTROLLERS_STATUS,
    needs: (saved) => named('ingressclasses.networking.k8s.io', textAt(saved, 'spec', 'ingressClassName')),
  },
  'ipaddresses.networking.k8s.io': UNSAVED,
  'networkpolicies.networking.k8s.io': AS_SAVED,
  'servicecidrs.networking.k8s.io': SERVERS_STATUS,
  'runtimeclasses.node.k8s.io': AS_SAVED,
  'poddisruptionbudgets.policy': CONTROLLERS_STATUS,
  'priorityclasses.scheduling.k8s.io': AS_SAVED,

  [`clusterrolebindings.${RBAC_GROUP}`]: {
    needs: roleNeeds,
    // A user or a group is never chosen, so a binding that has one never comes back unasked.
    serves: (saved) =>
      listAt(saved, 'subjects').map((subject) =>
        describeItem({
          type: textAt(subject, 'kind') === 'ServiceAccount' ? 'serviceaccounts' : 'people',
          namespace: textAt(subject, 'namespace'),
          name: textAt(subject, 'name'),
        }),
      ),
  },
  [CLUSTER_ROLES]: { fit: keeping((saved) => (saved.aggregationRule ? [['rules']] : [])) },
  [`rolebindings.${RBAC_GROUP}`]: { needs: roleNeeds },
  [`roles.${RBAC_GROUP}`]: AS_SAVED,

  'deviceclasses.resource.k8s.io': AS_SAVED,
  'devicetaintrules.resource.k8s.io': AS_SAVED,
  // Its status gives devices to Pods by their UIDs, and its finalizer goes with that allocation.
  'resourceclaims.resource.k8s.io': {
    isDerived: (claim) => isControllersChild(claim),
    fit: (saved, live) => taking(saved, live, [['metadata', 'finalizers']]),
    restoresStatus: never,
    needs: deviceNeeds,
  },
  'resourceclaimtemplates.resource.k8s.io': { needs: (saved) => deviceNeeds(saved.spec) },
  'resourceslices.resource.k8s.io': UNSAVED,

  'csidrivers.storage.k8s.io': AS_SAVED,
  'csinodes.storage.k8s.io': UNSAVED,
  'csistoragecapacities.storage.k8s.io': UNSAVED,
  [STORAGE_CLASSES]: AS_SAVED,
  'volumeattachments.storage.k8s.io': UNSAVED,
  'volumeattributesclasses.storage.k8s.io': AS_SAVED,
};

export const ruleOf = (type: string): KindRule => (Object.hasOwn(KINDS, type) && KINDS[type]) || AS_SAVED;

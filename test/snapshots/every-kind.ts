/* One object of each built-in kind that a snapshot holds. Controllers add the ReplicaSets, revisions and endpoints. */

const pod = (app, more = '') =>
  `{metadata: {labels: {app: ${app}}}, spec: {${more} containers: [{name: c, image: c, args: ['a && b']}]}}`;
const selecting = (app, more = '') => `selector: {matchLabels: {app: ${app}}}, template: ${pod(app, more)}`;
const job = `{template: ${pod('job', 'restartPolicy: Never,')}}`;
const RBAC = 'rbac.authorization.k8s.io';
const ADMISSION = 'admissionregistration.k8s.io/v1';
const FLOWS = 'flowcontrol.apiserver.k8s.io/v1';
const webhooks = `webhooks: [{name: idle.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: kinds, name: it}}}]`;
const devices = '{devices: {requests: [{name: one, exactly: {deviceClassName: it}}]}}';
const binding = `roleRef: {apiGroup: ${RBAC}, kind: ClusterRole, name: it}, subjects: [{kind: ServiceAccount, namespace: kinds, name: it}]`;

const CLUSTER_WIDE = [
  [
    'v1',
    'PersistentVolume',
    `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: it, volumeAttributesClassName: it, csi: {driver: it, volumeHandle: a}}`,
  ],
  ['scheduling.k8s.io/v1', 'PriorityClass', 'value: 10'],
  ['node.k8s.io/v1', 'RuntimeClass', 'handler: it'],
  ['storage.k8s.io/v1', 'StorageClass', 'provisioner: disk.example.com'],
  ['storage.k8s.io/v1', 'CSIDriver', 'spec: {}'],
  ['storage.k8s.io/v1', 'VolumeAttributesClass', 'driverName: it, parameters: {speed: high}'],
  ['networking.k8s.io/v1', 'IngressClass', 'spec: {controller: example.com/it}'],
  ['networking.k8s.io/v1', 'ServiceCIDR', 'spec: {cidrs: [10.96.7.0/24]}'],
  ['resource.k8s.io/v1', 'DeviceClass', 'spec: {}'],
  [
    `${RBAC}/v1`,
    'ClusterRole',
    `aggregationRule: {clusterRoleSelectors: [{matchLabels: {${RBAC}/aggregate-to-view: 'true'}}]}`,
  ],
  [`${RBAC}/v1`, 'ClusterRoleBinding', binding],
  [FLOWS, 'PriorityLevelConfiguration', 'spec: {type: Limited, limited: {limitResponse: {type: Reject}}}'],
  [FLOWS, 'FlowSchema', 'spec: {priorityLevelConfiguration: {name: it}}'],
  [ADMISSION, 'MutatingWebhookConfiguration', webhooks],
  [ADMISSION, 'ValidatingWebhookConfiguration', webhooks],
  [
    ADMISSION,
    'ValidatingAdmissionPolicy',
    `spec: {validations: [{expression: 'true'}], matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: [none], operations: [CREATE]}]}}`,
  ],
  [ADMISSION, 'ValidatingAdmissionPolicyBinding', 'spec: {policyName: it, validationActions: [Deny]}'],
];

const NAMESPACED = [
  ['v1', 'ServiceAccount', 'automountServiceAccountToken: false'],
  ['v1', 'ConfigMap', 'data: {a: b}'],
  ['v1', 'Secret', 'data: {a: Yg==}'],
  [
    'v1',
    'PersistentVolumeClaim',
    'spec: {accessModes: [ReadWriteOnce], storageClassName: it, volumeAttributesClassName: it, volumeName: it, resources: {requests: {storage: 1Gi}}}',
  ],
  ['v1', 'Service', 'spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}'],
  ['v1', 'Endpoints', 'subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]'],
  ['discovery.k8s.io/v1', 'EndpointSlice', 'addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}]'],
  ['v1', 'Pod', 'spec: {serviceAccountName: it, containers: [{name: c, image: c}]}'],
  ['v1', 'PodTemplate', `template: ${pod('template', 'runtimeClassName: it,')}`],
  ['v1', 'ReplicationController', `spec: {template: ${pod('rc')}}`],
  ['v1', 'LimitRange', 'spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 9Gi}}]}'],
  ['v1', 'ResourceQuota', `spec: {hard: {count/podtemplates: '9'}}`],
  ['apps/v1', 'Deployment', `spec: {${selecting('deployment', 'priorityClassName: it,')}}`],
  ['apps/v1', 'StatefulSet', `spec: {${selecting('statefulset')}}`],
  ['apps/v1', 'DaemonSet', `spec: {${selecting('daemonset')}}`],
  ['batch/v1', 'Job', `spec: ${job}`],
  ['batch/v1', 'CronJob', `spec: {schedule: '0 0 29 2 *', jobTemplate: {spec: ${job}}}`],
  [
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    'spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: it}}',
  ],
  ['policy/v1', 'PodDisruptionBudget', 'spec: {minAvailable: 1, selector: {matchLabels: {app: deployment}}}'],
  [
    'networking.k8s.io/v1',
    'Ingress',
    'spec: {ingressClassName: it, defaultBackend: {service: {name: it, port: {number: 80}}}}',
  ],
  ['networking.k8s.io/v1', 'NetworkPolicy', 'spec: {podSelector: {}}'],
  [`${RBAC}/v1`, 'Role', `rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]`],
  [`${RBAC}/v1`, 'RoleBinding', binding],
  ['resource.k8s.io/v1', 'ResourceClaim', `spec: ${devices}`],
  ['resource.k8s.io/v1', 'ResourceClaimTemplate', `spec: {spec: ${devices}}`],
];

const yamlOf = (rows: string[][], place = '') =>
  rows
    .map(
      ([apiVersion, kind, rest]) =>
        `---\n{apiVersion: ${apiVersion}, kind: ${kind}, metadata: {name: it${place}}, ${rest}}\n`,
    )
    .join('');

export const OUTSIDE = yamlOf(CLUSTER_WIDE);
export const INSIDE = yamlOf(NAMESPACED, ', namespace: kinds');
export const GIVEN_KINDS = [...CLUSTER_WIDE, ...NAMESPACED].map(([, kind]) => kind);

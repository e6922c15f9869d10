import type { Severity } from './severity';

/* Every page loads lib/errors.ts, so that takes only types from here. */

interface Entry {
  /** With an HTTP status, a request can be refused under the code. */
  status?: number;
  /** The audit reports it. `risk` is what could happen. */
  finding?: { severity: Severity; title: string; risk: string; remedy: string };
  /** The code under which the audit reports a guard's problem, if that is another. */
  reportedAs?: string;
  /** A migration's plan reports it. An admin can lift a blocker that is `acknowledgeable`. */
  plan?: { blocks: boolean; message: string; remedy: string; acknowledgeable?: true };
}

type With<Key extends keyof Entry> = Required<Pick<Entry, Key>>;

const finding =
  (severity: Severity) =>
  (title: string, risk: string, remedy: string): With<'finding'> => ({ finding: { severity, title, risk, remedy } });
const [critical, warning, info] = [finding('critical'), finding('warning'), finding('info')];

const planned =
  (blocks: boolean, acknowledgeable?: true) =>
  (message: string, remedy: string): With<'plan'> => ({ plan: { blocks, message, remedy, acknowledgeable } });
/** A guard's problem blocks a migration if it lets one tenant reach another. A fault that merely stays as it was does not. */
const [blocker, acknowledgeable, caveat] = [planned(true), planned(true, true), planned(false)];

const RETIRE = 'its deletion policy to Retain, and delete it';

/** Every code for something that is wrong. A released code keeps its name and its status. */
export const CODES = {
  /* Findings, in the order that they are listed. */
  ClusterPathShared: {
    status: 409,
    ...critical(
      'Control planes share their data',
      'Whoever uses a path reads and writes all of its data, and deleting any of them under Destroy erases it.',
      'A platform admin has to resolve the path. One control plane keeps it, the others come back on paths of their own, and the credentials are rotated.',
    ),
    ...blocker(
      'Control planes share one cluster path, and so their data.',
      `Keep the one that holds the claim on the path, or any one if none does. For each of the others, set ${RETIRE}. After the migration, rotate the credentials of the one that stays.`,
    ),
  },
  ClusterPathDestroyed: {
    status: 409,
    ...critical(
      'A destroyed cluster path is in use',
      "It may refuse every request, since kplane does not install a destroyed path's roles again. If that Destroy erased nothing, it holds an earlier control plane's data.",
      'Delete it, and create it again through Planedeck, which gives it a new path. It starts empty there, so first save what you need with kubectl.',
    ),
    ...blocker(
      'A control plane uses a path that was deleted under Destroy.',
      'Delete it. If it works and the data is its own, remove the path from the ConfigMap destroyed-paths-* in planedeck-system instead.',
    ),
  },
  ReservedClusterPath: {
    status: 422,
    ...critical(
      "The shared server's own cluster path is in use",
      "Its admin may reach the shared server's own data, and Destroy could erase other control planes' keys.",
      'A platform admin has to resolve the path. The control plane then comes back empty on a path of its own, and its credentials for the reserved path are revoked.',
    ),
    ...blocker('A control plane uses a path that is reserved for the shared API server.', `Set ${RETIRE}.`),
  },
  EndpointPathMismatch: {
    status: 409,
    ...critical(
      'A URL leads to another control plane',
      'Its kubeconfig, or the admin account that the operator makes for it, ends up in another control plane.',
      "Make the URL, and the route's rewrite, end at this control plane's own path. If that Endpoint is another control plane's, use one of its own instead. If the internal URL was wrong, the control plane that it led to must then have its credentials rotated.",
    ),
    ...blocker("An Endpoint leads to another control plane's path.", 'Correct the URL, or use an Endpoint of its own.'),
  },
  ManagementNamespaceShared: {
    status: 409,
    ...critical(
      'Control planes share a management namespace',
      'Deleting a control plane deletes its management namespace, with whatever else is kept there.',
      'Delete nothing yet. A platform admin has to move one of the two to another namespace first. Then rotate the credentials of both.',
    ),
    ...blocker(
      'A new management namespace is already in use, and deleting the control plane would delete it.',
      'Choose another namespace for the control plane.',
    ),
  },
  HostnameShared: {
    status: 409,
    ...critical(
      'Control planes share a hostname',
      'One route receives the requests and credentials meant for the other, and both still report Accepted.',
      'Give one of them another hostname. Those that Planedeck creates are unique.',
    ),
    ...caveat(
      'A hostname is shared, and the oldest route takes all of its traffic.',
      'Keep the hostname for one control plane. Give each of the others an Endpoint under a new name, with a hostname of its own there and in its route.',
    ),
  },
  CredentialsExposed: critical(
    "Someone else may hold a control plane's credentials",
    'Whoever got the credentials is still an admin of its data, even if the cause has been removed.',
    'An owner can rotate the credentials on its Access tab. If the finding stays after that, the cause is still there, and a platform admin has to remove it first.',
  ),
  ResolutionUnfinished: critical(
    'The resolution of a shared path is unfinished',
    'An evicted control plane may be missing, or its kubeconfig may still work.',
    'If it was interrupted, resolve the path again, which does only what is left. Or abandon the resolution.',
  ),
  SharedServerUnprotected: critical(
    'The shared API server lets anyone in',
    "Anyone who can reach it can read and change every tenant's control plane, whatever Planedeck does.",
    "Upgrade kplane's API server to a build that enforces each control plane's RBAC. In an older one, --authorization-mode=RBAC closes built-in types only. Then have every tenant rotate its credentials, change its Secrets, and look for accounts and bindings that it did not make.",
  ),
  WebhookMissing: {
    status: 409,
    ...critical(
      'Editors and owners can bypass the guards',
      "With kubectl, any of them can name another tenant's cluster path, and read or destroy its data.",
      'Turn the webhook on (webhook.enabled in the Helm chart, or --webhook-port), or lower those members to reader. If you trust them all, start Planedeck with --without-webhook.',
    ),
  },
  OperatorNotRunning: critical(
    "kplane's operator is not running",
    'Every kubeconfig stops working within 24 hours.',
    'Start the operator.',
  ),
  ImpersonationPassed: warning(
    'An external URL passes impersonation',
    "At kplane's shared API server, a control plane's admin may be able to act as an identity that reads other tenants' data.",
    [
      'Have whatever serves that URL remove the header Impersonate-User, then check again under Status.',
      "For kplane's Ingress, which ingress-nginx serves, run:",
      'kubectl -n ingress-nginx create configmap drop-impersonation --from-literal=Impersonate-User=',
      `kubectl -n ingress-nginx patch configmap ingress-nginx-controller -p '{"data":{"proxy-set-headers":"ingress-nginx/drop-impersonation"}}'`,
      'If proxy-set-headers already names a ConfigMap, add that empty key to it instead.',
      'For an HTTPRoute, give each rule a RequestHeaderModifier filter that removes Impersonate-User, Impersonate-Group and Impersonate-Uid.',
    ].join('\n'),
  ),
  CredentialsUnreviewed: warning(
    'Someone else may have read its Secrets or left a way in',
    'A rotation changes none of the Secrets inside the control plane, and does not end the accounts, bindings and tokens that were made there.',
    'Change your Secrets. An owner finds any accounts and bindings on the Access tab, under Made inside: delete those that you do not know, and create your own ServiceAccounts again to end their tokens. Then mark this as done.',
  ),
  CertificateUntrusted: warning(
    'kubectl does not trust a certificate',
    'kubectl refuses to connect with an x509 error. Planedeck skips verification only on loopback.',
    "Give that host a certificate from a public CA or from kplane's, or start Planedeck with its CA as --tenant-ca.",
  ),
  EndpointHostUnknown: {
    status: 422,
    ...warning(
      'A URL leads to an unknown host',
      "Whoever runs that host receives the credentials sent to it, the operator's own if it is the internal URL.",
      "Use the shared API server's address, and then rotate the credentials. After a wrong internal URL, replace the operator's own too. If this is that server's address, name it with --allow-origin instead.",
    ),
  },
  CrossNamespaceSecretRef: {
    status: 422,
    ...warning(
      "A Registration uses another tenant's Secret",
      "Whatever acts on the Registration would use credentials that may be another tenant's.",
      "Remove kubeconfigSecretRef, so that it uses the control plane's own Secret. Whoever owns the other Secret must then rotate the credentials in it.",
    ),
  },
  InvalidGeneratedName: {
    status: 422,
    ...warning(
      'A generated name is not valid',
      'The operator cannot create what it needs, so it never becomes Ready and its deletion may hang.',
      `Correct the operator's prefix or the class's template. If its name or path is at fault: set ${RETIRE}, then create it again through Planedeck with a DNS label for a name.`,
    ),
    ...blocker(
      'A name that the operator derives would be invalid.',
      `Choose another namespace, or for a hostname correct the class's template. If its name or path is at fault: set ${RETIRE}.`,
    ),
  },
  ClassNotFound: {
    status: 422,
    ...warning(
      'A class is missing',
      "It is not Ready, and deleting it would keep its data even if the class's policy was Destroy.",
      'Create the class, or choose another.',
    ),
  },
  ClassNotAllowed: {
    status: 422,
    ...warning(
      'A class is not allowed in its tenant',
      'It keeps running, outside the rules that now apply to its tenant.',
      "Edit it and choose a class that is allowed, or ask for its class to be added to the tenant's list. If the new class has a maximum lifetime, also set an expiry within that.",
    ),
    ...blocker(
      'The tenant that these would go to may not use their class.',
      "Give each a class that is allowed there, or add its class to that tenant's list.",
    ),
  },
  ClassRequired: {
    status: 422,
    ...warning(
      'A control plane has no class',
      'It keeps running, but no limit that a class sets applies to it.',
      'Edit it and choose a class. If that class has a maximum lifetime, also set an expiry within that.',
    ),
    ...blocker(
      'These have no class, and the tenant that they would go to allows only certain classes.',
      'Give each a class that is allowed there.',
    ),
  },
  AddonMissing: warning(
    'A class names a missing add-on',
    'Control planes of that class become Ready without it.',
    'Create the add-on, or remove its name from the class.',
  ),
  AddonStopped: warning(
    "An add-on's rollout has stopped",
    'Control planes that it has not reached keep what they have, and new ones get its last good revision or none.',
    "Correct the add-on. If the fault is in a control plane, fix that and resume the rollout on the add-on's page.",
  ),
  EndpointMissing: warning(
    'A control plane has no URL',
    'It has no URL, so no kubeconfig is issued or renewed.',
    'Create the Endpoint, or correct spec.endpointRef.',
  ),
  RouteNotAttached: warning(
    'No gateway serves a hostname',
    'Requests to its hostname do not reach it.',
    'See its Routing tab, under Details.',
  ),
  ReferenceGrantMissing: warning(
    'A route is not allowed to reach the server',
    'The gateway answers every request with 500.',
    "Add a ReferenceGrant in the Service's namespace. kplane's operator does not create one.",
  ),
  BackendNotResolved: warning(
    'A route leads to no Service',
    'The gateway answers its requests with 500.',
    "Make the route's backendRefs name the shared API server's Service, and one of its ports.",
  ),
  UrlBroken: warning(
    'A URL does not reach its control plane',
    'Requests to that URL do not reach it. With the join URL, no node can join.',
    "Make the URL, and the route's rewrite, end at this control plane's own path.",
  ),
  StuckDeleting: warning(
    'A deletion is stuck',
    'Its name stays taken, and its data and credentials stay usable.',
    'Its page says what each finalizer waits for, and what removing it by hand would leave behind.',
  ),
  KubeconfigExpired: warning(
    'A shared kubeconfig has expired',
    'Whoever downloads or mounts it is refused with 401.',
    "Change an annotation on the control plane, so that the operator reconciles it. If no new token comes, the operator's log says why.",
  ),
  ExpiresSoon: warning(
    'Expires within a day',
    'It will be deleted even if someone still needs it. Under Destroy, only a snapshot can bring its data back.',
    'To keep it, extend it on its page or with "planedeck extend". To let it expire, do nothing.',
  ),
  ExpiryOverdue: warning(
    'Expired, but not deleted',
    'It still counts against the quota, and whoever set the expiry believes that it is gone.',
    'To keep it, extend or remove the expiry. To have it deleted, remove the obstacle that this finding names.',
  ),
  SnapshotsFailing: warning(
    'Scheduled snapshots are failing',
    'What has changed since the last complete snapshot could not be restored.',
    'Its Snapshots tab gives the cause. Fix that, and then take a snapshot or wait for the next one.',
  ),
  SnapshotOverdue: warning(
    'A snapshot is overdue',
    'More would be lost in a restore than its schedule allows.',
    'Take a snapshot now. A scheduled one waits until the control plane is Ready, no other job is acting on it, and its turn has come.',
  ),
  LimitReached: warning(
    'A size limit has been reached',
    'The proxy refuses every write that would add to it. Reading and deleting still work.',
    'Delete objects that are no longer needed, or ask a platform admin for a higher limit or another class.',
  ),
  LimitNear: warning(
    'A size limit is almost reached',
    'The proxy refuses any write that does not fit in what is left.',
    'Delete objects that are no longer needed, or ask a platform admin for a higher limit or another class.',
  ),
  LimitUnreadable: warning(
    "A class's limit cannot be read",
    'Planedeck assumes the lowest possible limit, so writes are refused or requests are slowed.',
    "A platform admin has to correct the class's annotation, or remove it.",
  ),
  LargeWithoutLimit: warning(
    'A control plane is large and has no limit',
    'Every control plane shares one etcd, and nothing keeps this one from filling it.',
    'Delete objects that are no longer needed, or ask a platform admin to give it a class with limits on objects and bytes.',
  ),
  AnnotationUnreadable: warning(
    'An annotation cannot be read',
    'Planedeck cannot apply the setting that the annotation holds.',
    'Set it again on the page of the control plane, or correct it in its manifest.',
  ),
  ClusterPathImplicit: info(
    'A cluster path is not set in the spec',
    'If it were moved or restored under another name, it would get different data without any warning.',
    'Write the current path into spec.virtual.clusterPath.',
  ),
  NamespaceDroppedFromName: info(
    "A management namespace leaves out the tenant's name",
    "Only the hash distinguishes it from the namespace of another tenant's control plane with the same name, so it is easy to act on the wrong one.",
    'Look it up in status.kubeconfigSecretRef, and do not guess from its name. A shorter name avoids this.',
  ),
  OrphanedManagementNamespace: info(
    'A management namespace was left behind',
    'It may hold a kubeconfig that still works, and its name cannot be used by a new control plane.',
    'Check that nothing in it is needed, then delete it. A kubeconfig that was copied from it keeps working until the credentials are rotated or its cluster path is purged.',
  ),
  RetainedData: {
    status: 409,
    ...info(
      "A deleted control plane's data is kept",
      'It takes space in etcd, and credentials that were handed out may still work.',
      'Create a control plane of the same name to get it back, or reattach it under another. Or purge it, under Retained data.',
    ),
  },

  /* Other refusals. */
  MalformedRequest: { status: 400 },
  Unauthenticated: { status: 401 },
  Forbidden: { status: 403 },
  ReadOnly: { status: 403 },
  CrossOrigin: { status: 403 },
  CustomClusterPath: { status: 403 },
  OriginNotAllowed: { status: 403 },
  QuotaExceeded: {
    status: 403,
    ...blocker('A quota in a target namespace has no room.', 'Raise the quota, or send fewer control planes there.'),
  },
  NotFound: { status: 404, ...blocker('There is no such control plane.', 'Check the namespace and the name.') },
  UnknownType: { status: 404 },
  AmbiguousType: { status: 409 },
  AlreadyExists: {
    status: 409,
    ...blocker('The name is already taken.', 'Choose another namespace, or remove what is in the way.'),
  },
  Conflict: { status: 409 },
  PlanChanged: { status: 409 },
  MigrationRequired: { status: 409, ...blocker('Only namespaced objects can move.', 'Migrate to namespaces first.') },
  MigrationBlocked: { status: 409 },
  MigrationInProgress: { status: 409 },
  JobRunning: {
    status: 409,
    ...blocker(
      'Another job is acting on a control plane, and only one can at a time.',
      'Wait for it to end, or cancel it on the Jobs page or with "planedeck cancel ID".',
    ),
  },
  Cancelled: { status: 409 },
  KubeconfigUnavailable: { status: 409 },
  ViewUnenforced: { status: 409 },
  ClusterPathClaimed: {
    status: 409,
    reportedAs: 'ClusterPathShared',
    ...blocker(
      'A cluster path is claimed by another control plane, whose data is there.',
      `After a restore, run "planedeck relink". Otherwise set ${RETIRE}, or remove the claim if the data is its own.`,
    ),
  },
  DestroyOnSharedPath: { status: 409 },
  DestroyForbidden: { status: 409 },
  Protected: { status: 409 },
  Frozen: { status: 409 },
  SnapshotsOff: { status: 409 },
  SnapshotFailed: { status: 409 },
  LastOwner: { status: 409 },
  InUse: { status: 409 },
  ConfirmationRequired: { status: 409 },
  TooLarge: { status: 413 },
  Invalid: { status: 422 },
  InvalidName: {
    status: 422,
    reportedAs: 'InvalidGeneratedName',
    ...caveat(
      'The operator cannot work with this name.',
      `It is copied as it is, and stays not Ready. To leave it out: set ${RETIRE}.`,
    ),
  },
  InvalidEndpointUrl: { status: 422, reportedAs: 'EndpointHostUnknown' },
  HostnameTemplateUnusable: { status: 422, reportedAs: 'InvalidGeneratedName' },
  ClusterPathImmutable: { status: 422 },
  LifetimeTooLong: { status: 422 },
  BlueprintNotFound: { status: 422 },
  VariantNotFound: { status: 422 },
  ModeNotAllowed: { status: 422 },
  TooManyRequests: { status: 429 },
  Internal: { status: 500 },
  Unavailable: { status: 503 },

  /* What only a migration's plan reports. */
  NothingToMigrate: blocker(
    "None of kplane's tenant kinds is cluster-scoped here.",
    'Check that this is the management cluster that you meant.',
  ),
  CrdBeingDeleted: blocker(
    'A CRD is being deleted, which cannot be undone.',
    'Stop the operator at once, so that it runs no deletion policy, and save the objects with kubectl. Then set the control planes to Retain, remove their finalizers, install the CRD again and apply what you saved.',
  ),
  UnknownCrdVersion: blocker(
    'A CRD does not store and serve v1alpha1, so a copy could lose fields.',
    'Use a Planedeck release that knows this version of kplane.',
  ),
  Unassigned: blocker('A control plane has no namespace to go to.', 'Assign it one, or give a default namespace.'),
  UnknownName: blocker(
    'An assignment names no cluster-scoped control plane.',
    'Correct the name, or remove the assignment.',
  ),
  HiddenFromCli: caveat(
    'The kplane CLI sees only "default". It will stop listing these, and creating one of their names with it would land on the same data.',
    'Keep them in "default" if people still use the CLI for them.',
  ),
  Unreferenced: caveat(
    'No control plane refers to these objects, so they go to the default namespace.',
    'Delete them first if they are no longer wanted, or if its tenants should not see them.',
  ),
  SeveralOperators: blocker(
    "More than one Deployment looks like kplane's operator.",
    'Delete those that are not in use.',
  ),
  OperatorLeaseHeld: blocker(
    'An operator that Planedeck cannot stop is still renewing its Lease.',
    'Stop it wherever it runs, and wait for the Lease to expire.',
  ),
  OldOperatorImage: blocker(
    'That image is the one in use now, and it cannot work with namespaced CRDs.',
    'Give the image of the namespaced release, or give no image and start the operator yourself.',
  ),
  NoOperator: caveat(
    'No operator was found, so none will be stopped or started.',
    'Start a namespaced operator afterwards, before the tokens in the kubeconfigs expire.',
  ),
  OperatorLeftStopped: caveat(
    'No image was named, so the operator will be left stopped.',
    'Give the image of the namespaced release now, or start it before the tokens in the kubeconfigs expire.',
  ),
  GitOpsManaged: acknowledgeable(
    'A deployment tool manages these. It could put the old objects back, prune the new ones, or restart the operator.',
    'Suspend its sync and acknowledge that you have. Commit the new manifests before you resume it.',
  ),
  MissingPermission: blocker('You do not have all the permissions that this run needs.', 'Run it as a cluster admin.'),
  BeingDeleted: blocker('An object is being deleted, and would skip its deletion policy.', 'Wait until it has gone.'),
  UnsearchedApi: acknowledgeable(
    'These APIs could not be read. Whatever a control plane owns in them would be garbage-collected.',
    'Repair them, or acknowledge that they hold nothing of the kind.',
  ),
  ForeignFinalizer: caveat(
    "Another controller's finalizer is carried over. That controller will see the old object vanish and a new one appear.",
    'If that controller cleans up after a deleted object, stop it until the run has ended.',
  ),
  OwnerDropped: caveat(
    'These lose their owner, because an ownerReference cannot cross namespaces.',
    'They are kept. Delete them yourself when you delete their control plane.',
  ),
  SecretNoLongerRenewed: caveat(
    'A Registration names a Secret in an old management namespace, whose token the operator will stop renewing.',
    'Clear its kubeconfigSecretRef afterwards, so that it follows its control plane.',
  ),
  DanglingReference: caveat(
    'These refer to an Endpoint or a control plane that will not be in their namespace.',
    'Create it there afterwards, or correct the reference.',
  ),
  InvalidNamespace: blocker(
    'That is not a valid name for a namespace.',
    'Use at most 63 lowercase letters, digits and "-".',
  ),
  NamespaceTerminating: blocker('A target namespace is being deleted.', 'Wait until it has gone, or choose another.'),
  ReservedNamespace: blocker(
    'A target belongs to Kubernetes, kplane or Planedeck, or is named like a management namespace, which is deleted with its control plane.',
    'Choose another namespace.',
  ),
  RouteNotAdmitted: blocker(
    'No listener would take a route from its new namespace, so its hostname would stop answering.',
    "Widen the listener's allowedRoutes, or label the namespace to match it.",
  ),
  RouteNameTaken: blocker(
    "A route's name is already taken in its new namespace.",
    'Remove the other route, or choose another namespace.',
  ),
  RouteNotPortable: blocker(
    'A route has a filter that refers to another object in its namespace.',
    'Remove the filter, and add it to the new route afterwards.',
  ),
  PointsOutsideNamespace: caveat(
    'These fields point outside the namespace that their object goes to. They are carried over unchanged.',
    "Check that the namespace's tenants should be able to use what they name. If not, clear the field.",
  ),
  EndpointLeftBehind: blocker(
    'An Endpoint that leads to a moving control plane is also used by something that stays.',
    'First give the object that stays an Endpoint of its own.',
  ),
  CredentialsKeepWorking: caveat(
    'Shared kubeconfigs keep working after the move, but personal and named tokens end. Each Access tab lists those.',
    'Rotate the credentials afterwards, which ends the kubeconfigs that were downloaded.',
  ),
  CreateRefused: blocker(
    'The API server would refuse to create these in their new place.',
    'Correct the object, or the admission policy that refuses it.',
  ),
  TenantGone: blocker(
    'A tenant that these would go to has been deleted. A newer tenant with the same name does not count as the same tenant.',
    'Move the control planes to a tenant of your choice instead. If the move is unfinished, abandon it first.',
  ),
  NotBroughtBack: caveat(
    'These control planes have since been deleted or moved again, so they are left out.',
    'To return one that was moved again, start a new move from where it is now.',
  ),
  OperatorMemory: acknowledgeable('The new operator may be killed for lack of memory.', 'Raise its limit.'),
} as const satisfies Record<string, Entry>;

export type Code = keyof typeof CODES;
type CodeWith<Key extends keyof Entry> = { [C in Code]: (typeof CODES)[C] extends With<Key> ? C : never }[Code];
export type ErrorCode = CodeWith<'status'>;
export type FindingCode = CodeWith<'finding'>;

export const entryOf = (code: Code): Entry => CODES[code];

const codesWith = <Key extends keyof Entry>(key: Key): CodeWith<Key>[] =>
  (Object.keys(CODES) as Code[]).filter((code) => key in CODES[code]) as CodeWith<Key>[];
export const ERROR_CODES = codesWith('status');
export const FINDING_CODES = codesWith('finding');

export function findingCodeOf(code: ErrorCode): FindingCode | undefined {
  return FINDING_CODES.find((each) => each === (entryOf(code).reportedAs ?? code));
}

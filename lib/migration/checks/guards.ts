import { isHeldBy, type Claims } from '../../claims/claim';
import type { ErrorCode } from '../../errors';
import { WritableFleet, type Fleet } from '../../fleet/fleet';
import { guard } from '../../guards/guard';
import { NAME_LABEL } from '../../kplane';
import { issue, type Issue, type PlanIssues } from '../issue';
import { idOf, isControlPlane, isEndpoint, isRegistration, without, type Transition } from '../layout';
import type { Survey } from '../survey';

type Advice = Pick<Issue, 'message' | 'remedy'> & { blocks: boolean };

const blocker = (message: string, remedy: string): Advice => ({ message, remedy, blocks: true });
const warning = (message: string, remedy: string): Advice => ({ message, remedy, blocks: false });
const RETIRE = 'its deletion policy to Retain, and delete it';

/** What lets one tenant reach another blocks. What is only broken, and stays as broken as it was, does not. */
const ADVICE: Partial<Record<ErrorCode, Advice>> = {
  ClusterPathShared: blocker(
    'Control planes share one cluster path, and so their data.',
    `Keep one. For each other: set ${RETIRE}.`,
  ),
  ClusterPathClaimed: blocker(
    'A cluster path is claimed by another control plane, whose data is there.',
    `Set ${RETIRE}, or remove the claim if the data is its own.`,
  ),
  ClusterPathDestroyed: blocker(
    'A control plane uses a path that was deleted under Destroy.',
    'Delete it. If it works and the data is its own, remove the path from the ConfigMap destroyed-paths-* in planedeck-system instead.',
  ),
  ReservedClusterPath: blocker(
    'A control plane uses a path that is reserved for the shared API server.',
    `Set ${RETIRE}.`,
  ),
  InvalidGeneratedName: blocker(
    'A name that the operator derives would be invalid.',
    `Choose another namespace. If the path is at fault: set ${RETIRE}.`,
  ),
  ManagementNamespaceShared: blocker(
    'A new management namespace is already in use, and deleting the control plane would delete it.',
    'Choose another namespace for the control plane.',
  ),
  EndpointPathMismatch: blocker(
    "An Endpoint leads to another control plane's path.",
    'Correct the URL, or use an Endpoint of its own.',
  ),
  HostnameShared: warning(
    'A hostname is shared, and the oldest route takes all of its traffic.',
    'Give each control plane a hostname of its own.',
  ),
  InvalidName: warning(
    'A name is one that the operator cannot work with.',
    'It is copied as it is, and stays not Ready.',
  ),
};

const AS_IT_IS = warning('This is wrong already, and is copied as it is.', 'Repair it before or afterwards.');
/** The plan has checks of its own for these, which say more. */
const COVERED: ErrorCode[] = ['DestroyOnSharedPath'];

/** Asks the guard about each object as it will stand afterwards. */
export function guardChecks(survey: Survey, transition: Transition): PlanIssues {
  const fleet = fleetAfter(survey, transition);
  const claims = claimsAfter(fleet, transition);
  const found = new Map<ErrorCode, string[]>();

  for (const arriving of without(transition.to.objects, transition.from.objects)) {
    if (!isControlPlane(arriving) && !isRegistration(arriving)) continue;
    // The restored status names the old management namespace, and it is the new one that may collide.
    const object = { ...arriving, status: undefined };
    for (const { code, message } of guard({ action: 'inspect', object }, claims, fleet)) {
      if (!found.has(code)) found.set(code, []);
      found.get(code)?.push(`${idOf(object)}: ${message}`);
    }
  }

  const issues: PlanIssues = { blockers: [], warnings: [] };
  for (const [code, subjects] of found) {
    if (COVERED.includes(code)) continue;
    const { message, remedy, blocks } = ADVICE[code] ?? AS_IT_IS;
    issues[blocks ? 'blockers' : 'warnings'].push(...issue(code, subjects, message, remedy));
  }
  return issues;
}

export function fleetAfter(survey: Survey, { from, to }: Transition): Fleet {
  const fleet = new WritableFleet(survey.naming.profile);
  fleet.setPrefix(survey.naming.prefix);
  const objects = [...without(survey.objects, from.objects), ...to.objects];
  fleet.classes.replace(survey.classes);
  fleet.claimRecords.replace(survey.claims);
  fleet.destroyedRecords.replace(survey.destroyed);
  fleet.routes.replace(without(survey.routes, from.routes));
  fleet.endpoints.replace(objects.filter(isEndpoint));
  fleet.controlPlanes.replace(objects.filter(isControlPlane));
  fleet.registrations.replace(objects.filter(isRegistration));
  // An empty label, so that a new namespace is never taken for some control plane's own.
  const planned = to.namespaces.map((name) => ({ metadata: { name, labels: { [NAME_LABEL]: '' } } }));
  fleet.namespaces.replace([...survey.namespaces, ...planned]);
  return fleet;
}

/** A claim passes to the new place only if the old one holds it. */
function claimsAfter({ claims }: Fleet, { from, to }: Transition): Claims {
  const previous = new Map(from.claims.map(({ path, holder }) => [path, holder]));
  const next = new Map(to.claims.map(({ path, holder }) => [path, holder]));
  return {
    ...claims,
    of: (path) => {
      const claim = claims.of(path);
      const [source, target] = [previous.get(path), next.get(path)];
      const passes = claim && source && target && isHeldBy(claim, claims.holderFor(source));
      return passes ? { ...claim, holder: claims.holderFor(target) } : claim;
    },
  };
}

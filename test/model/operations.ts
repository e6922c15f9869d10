import { parseAllDocuments } from 'yaml';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { cp } from '../support/api';
import { at, confirming, followed, onPlane, planned, withQuery } from './calls';
import { FREEZING } from './freezing';
import { CRD, INSIDE } from './inside';
import { SCHEDULES } from './schedules';
import { ROLES } from './observe';
import { PIPELINES } from './pipelines';
import { STORE } from './store';
import { RECOVERY } from './recovery';
import { PEOPLE, subjectOf, type World } from './world';

/*
 * What people do. An operation resolves to undefined where the state gives it nothing to act on, and otherwise to:
 * - `label`, for the log;
 * - `preview()`, which resolves to a reply that has the `plan`;
 * - `apply(plan)`, which confirms that plan and resolves to the reply once all work has ended;
 * - or, for what is done with kubectl and has no plan, `act()`, which resolves to the effects that its user intends.
 */

/** Each control plane is a kube-apiserver. */
const MOST_PLANES = 3;
const MOST_TENANTS = 6;
const HOUR = 3600;

const edit = (bodyOf) =>
  onPlane((world, plane) =>
    planned(world, world.someone('owner', plane.namespace), 'PATCH', at(plane), bodyOf(world, plane)),
  );

async function snapshotsOf(world: World, { namespace, path }) {
  const { items = [] } = (await world.as('admin').get(`/namespaces/${namespace}/snapshots`)).body;
  return items.filter(({ clusterPath, phase }) => clusterPath === path && phase === 'Succeeded');
}

function create(world: World, person, namespace, more) {
  const body = {
    name: world.name('cp'),
    className: world.pick(['shared', undefined]),
    deletionPolicy: world.pick([undefined, 'Destroy', 'Destroy']),
    expiresIn: world.pick([undefined, undefined, HOUR]),
    ...more,
  };
  const api = world.as(person);
  return {
    label: `${person}: create in ${namespace} ${JSON.stringify(body)}`,
    preview: () => api.post('/name-previews', { namespace, ...body }),
    apply: (plan) => api.post(confirming(cp(namespace), plan), body),
  };
}

/** `meanwhile` gets the id of the real restore, as soon as that has been asked for. */
function restore(world: World, plane, body, meanwhile = undefined) {
  const person = world.someone('editor', plane.namespace);
  const path = `${at(plane)}/restores`;
  const run = async (url, more) => {
    const reply = await world.as(person).post(url, { ...body, ...more });
    if (reply.status >= 300) return reply;
    if (!more.dryRun) await meanwhile?.(person, reply.body.id);
    const job = await world.ended(person, `${path}/${reply.body.id}`);
    // A job that finds that its plan has grown fails before it has changed anything.
    // One that was cancelled halfway says so, and may have done anything that its plan showed.
    const isPartial = meanwhile && job.error?.includes('Part of it was restored');
    return { status: job.phase === 'Succeeded' || isPartial ? 200 : 409, body: job };
  };
  return {
    label: `${person}: restore ${plane.key} ${JSON.stringify(body)}${meanwhile ? ', and cancel it' : ''}`,
    preview: () => run(path, { dryRun: true }),
    apply: (plan) => run(confirming(path, plan), {}),
  };
}

function importing(world: World, person, query, text, follow = undefined) {
  const path = `/imports?${query}`;
  const api = world.as(person);
  return {
    label: `${person}: import with ${query} ${JSON.stringify(text)}`,
    preview: () => api.post(withQuery(path, 'dryRun=true'), text),
    apply: (plan) => followed(api.post(confirming(path, plan), text), follow ?? (async () => undefined)),
  };
}

/** Waits until every Organisation has been applied, which a check that passed has promised. Git then lets go of them. */
async function organisationsApplied(world: World) {
  const { kube } = world.platform;
  await world.until('the Organisations to be applied', async () =>
    (await kube.list(ORGANISATIONS)).items.every(({ metadata, status }) =>
      status?.conditions?.some(
        (each) => each.type === 'Ready' && each.status === 'True' && status.observedGeneration === metadata.generation,
      ),
    ),
  );
  for (const { metadata } of (await kube.list(ORGANISATIONS)).items)
    await kube.delete(ORGANISATIONS, { name: metadata.name });
  await world.until('the Organisations to go', async () => (await kube.list(ORGANISATIONS)).items.length === 0);
}

const migrated = (world: World) => (job) => world.ended('admin', `/migrations/${job.id}`);

/** Each with its weight. */
export const OPERATIONS = {
  create: [
    6,
    (world: World) => {
      const namespace = world.pick(world.state.tenants);
      return (
        world.state.planes.length < MOST_PLANES && create(world, world.someone('editor', namespace), namespace, {})
      );
    },
  ],
  ...INSIDE,
  ...FREEZING,
  ...PIPELINES,
  ...SCHEDULES,
  ...STORE,
  ...RECOVERY,
  'set the policy': [2, edit((world) => ({ deletionPolicy: world.pick(['Destroy', 'Destroy', 'Retain', null]) }))],
  'set the expiry': [
    4,
    edit((world, { isProtected }) => ({
      expiresIn: world.pick([1, isProtected ? 1 : HOUR, isProtected ? 1 : HOUR, 2 * HOUR]),
    })),
  ],
  'turn the class': [
    1,
    (world: World) =>
      planned(world, 'admin', 'PATCH', '/classes/shared', { deletionPolicy: world.pick(['Destroy', 'Retain']) }),
  ],
  protect: [
    4,
    onPlane(
      (world, plane) =>
        !plane.isProtected && planned(world, world.someone('owner', plane.namespace), 'PUT', `${at(plane)}/protection`),
    ),
  ],
  unprotect: [
    1,
    onPlane(
      (world, plane) =>
        plane.isProtected &&
        planned(world, world.someone('owner', plane.namespace), 'DELETE', `${at(plane)}/protection`),
    ),
  ],
  'change in bulk': [
    4,
    onPlane((world, plane) => {
      const person = world.someone('owner', plane.namespace);
      const api = world.as(person);
      const action = plane.isProtected
        ? { type: 'unprotect' }
        : world.pick([{ type: 'delete' }, { type: 'protect' }, { type: 'extend', expiresIn: 3 * HOUR }]);
      const controlPlanes = [plane, world.pick(world.state.planes)].map(({ namespace, name }) => ({ namespace, name }));
      let targets;
      return {
        label: `${person}: in bulk ${JSON.stringify({ action, controlPlanes })}`,
        preview: () => followed(api.post('/bulk-previews', { action, controlPlanes }), (body) => ({ targets } = body)),
        apply: (plan) =>
          followed(api.post(confirming('/bulk-changes', plan), { action, targets }), ({ id }) =>
            world.ended(person, `/bulk-changes/${id}`),
          ),
      };
    }),
  ],
  delete: [
    2,
    onPlane((world, plane) =>
      planned(
        world,
        world.someone('editor', plane.namespace),
        'DELETE',
        `${at(plane)}?eraseSnapshots=${world.roll(3) === 0}`,
      ),
    ),
  ],
  'bring back': [
    2,
    async (world: World) => {
      const { items } = (await world.as('admin').get('/deleted-control-planes')).body;
      const { namespace, name, id } = world.pick(items.filter(({ denied }) => !denied)) ?? {};
      if (!id || world.state.planes.length >= MOST_PLANES) return;
      const person = world.someone('editor', namespace);
      const path = `/namespaces/${namespace}/deleted-control-planes/${id}/bring-back`;
      return {
        label: `${person}: bring back ${namespace}/${name}`,
        act: async () => void (await world.as(person).post(path)),
      };
    },
  ],
  purge: [
    1,
    async (world: World) => {
      const { clusterPath } = world.pick((await world.as('admin').get('/retained-data')).body.items) ?? {};
      const isPurged = async () => !(await world.as('admin').get('/retained-data')).text.includes(clusterPath);
      return (
        clusterPath &&
        planned(world, 'admin', 'POST', `/retained-data/${clusterPath}/purge`, undefined, async () => {
          await world.until('the purge to end', isPurged);
          await world.until('its snapshots to go', () => world.hasNoSnapshots(clusterPath));
        })
      );
    },
  ],
  snapshot: [
    5,
    onPlane((world, plane) => {
      const person = world.someone('editor', plane.namespace);
      const finish = ({ id }) => world.ended(person, `/namespaces/${plane.namespace}/snapshots/${id}`);
      return {
        label: `${person}: snapshot ${plane.key}`,
        act: async () => void (await followed(world.as(person).post(`${at(plane)}/snapshots`, {}), finish)),
      };
    }),
  ],
  'delete a snapshot': [
    1,
    onPlane(async (world, plane) => {
      const { id } = world.pick(await snapshotsOf(world, plane)) ?? {};
      return (
        id &&
        planned(
          world,
          world.someone('editor', plane.namespace),
          'DELETE',
          `/namespaces/${plane.namespace}/snapshots/${id}`,
        )
      );
    }),
  ],
  restore: [
    8,
    onPlane(async (world, plane) => {
      const { id } = world.pick(await snapshotsOf(world, plane)) ?? {};
      const onlyTheCrd = { objects: [{ type: 'customresourcedefinitions.apiextensions.k8s.io', name: CRD }] };
      const chosen = world.pick([{}, { namespaces: ['default'] }, onlyTheCrd]);
      const withoutUndo = world.roll(5) === 0 || undefined;
      return id && restore(world, plane, { snapshot: id, prune: world.roll(4) > 0, withoutUndo, ...chosen });
    }),
  ],
  'cancel a restore': [
    3,
    onPlane(async (world, plane) => {
      const { id: snapshot } = world.pick(await snapshotsOf(world, plane)) ?? {};
      const cancel = async (person, id) => {
        const { status, text } = await world.as(person).call('DELETE', `${at(plane)}/restores/${id}`);
        if (status !== 200) world.fail(`the restore ${id} could not be cancelled: ${text}`);
      };
      return snapshot && restore(world, plane, { snapshot, prune: true }, cancel);
    }),
  ],
  clone: [
    2,
    onPlane(async (world, plane) => {
      const { id } = world.pick(await snapshotsOf(world, plane)) ?? {};
      const person = world.pick(['admin', world.someone('editor', plane.namespace)]);
      return (
        id &&
        world.state.planes.length < MOST_PLANES &&
        create(world, person, world.pick(world.state.tenants), { fromSnapshot: id })
      );
    }),
  ],
  'import a copy': [
    1,
    onPlane(async (world, { namespace, name }) => {
      const target = world.pick(world.state.tenants.filter((each) => each !== namespace));
      const { text } = await world.as('admin').get(`/export?namespace=${namespace}&name=${name}`);
      return (
        world.state.planes.length < MOST_PLANES && importing(world, 'admin', `copy=true&namespace=${target}`, text)
      );
    }),
  ],
  move: [
    2,
    onPlane((world, plane) => {
      const [path, body] = [`${at(plane)}/move`, { namespace: world.pick(world.state.tenants) }];
      const api = world.as('admin');
      return {
        label: `admin: move ${plane.key} to ${body.namespace}`,
        preview: () => api.post(path, { ...body, dryRun: true }),
        apply: (plan) => followed(api.post(confirming(path, plan), body), migrated(world)),
      };
    }),
  ],
  'roll back': [
    2,
    async (world: World) => {
      const { items } = (await world.as('admin').get('/migrations')).body;
      const { id } = world.pick(items.filter(({ phase }) => phase === 'Succeeded')) ?? {};
      return id && planned(world, 'admin', 'POST', `/migrations/${id}/rollback`, undefined, migrated(world));
    },
  ],
  'set a member': [
    3,
    (world: World) => {
      const tenant = world.pick(world.state.tenants);
      const body = { ...subjectOf(world.pick(PEOPLE)), role: world.pick(ROLES) };
      return planned(world, world.someone('owner', tenant), 'POST', `/tenants/${tenant}/members`, body);
    },
  ],
  'remove a member': [
    2,
    (world: World) => {
      const [person, tenant] = world.pick([...world.state.roles.keys()].sort()).split(' ');
      const path = `/tenants/${tenant}/members?${new URLSearchParams(subjectOf(person))}`;
      return planned(world, world.someone('owner', tenant), 'DELETE', path);
    },
  ],
  'bind a role by hand': [
    2,
    (world: World) => {
      const namespace = world.pick([...world.parents.values(), world.pick(world.state.tenants)]);
      const [person, role] = [world.pick(PEOPLE), world.pick(ROLES)];
      const marks = world.pick([
        { labels: { 'app.kubernetes.io/managed-by': 'Helm' }, annotations: { 'meta.helm.sh/release-name': 'app' } },
        { annotations: { 'propagate.hnc.x-k8s.io/none': 'true' } },
      ]);
      return {
        label: `kubectl: bind ${person} as ${role} in ${namespace}, with ${JSON.stringify(marks)}`,
        async act() {
          await world.platform.kube.create(ROLE_BINDINGS, {
            metadata: { namespace, name: world.name('by-hand'), ...marks },
            roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: `planedeck-${role}` },
            subjects: [subjectOf(person)],
          });
          return [{ type: 'access-gained', who: subjectOf(person), access: `the role ${role}`, names: [namespace] }];
        },
      };
    },
  ],
  'create a project': [
    1,
    (world: World) => {
      const body = { name: world.name('tn'), parent: world.pick(world.state.tenants) };
      const made = async () => void world.parents.set(body.name, body.parent);
      return (
        world.state.tenants.length < MOST_TENANTS &&
        planned(world, world.someone('owner', body.parent), 'POST', '/tenants', body, made)
      );
    },
  ],
  'give a project another parent': [
    1,
    (world: World) => {
      const [name, parent] = [world.pick([...world.parents.keys()]), world.pick(world.state.tenants)];
      const moved = async () => void world.parents.set(name, parent);
      return name && planned(world, 'admin', 'POST', `/tenants/${name}/adopt`, { parent }, moved);
    },
  ],
  'delete a project': [
    1,
    (world: World) => {
      const name = world.pick([...world.parents.keys()]);
      return (
        name &&
        planned(
          world,
          world.someone('owner', name),
          'DELETE',
          `/tenants/${name}`,
          undefined,
          async () => void world.parents.delete(name),
        )
      );
    },
  ],
  'set a quota': [
    1,
    (world: World) => {
      const [name, quota] = [world.pick(world.state.tenants), world.pick([null, null, 0, 1, 3])];
      return {
        label: `admin: set the quota of ${name} to ${quota}`,
        act: async () => void (await world.as('admin').call('PATCH', `/tenants/${name}`, { quota })),
      };
    },
  ],
  'hold a tenant to classes': [
    2,
    (world: World) => {
      const [name, classes] = [world.pick(world.state.tenants), world.pick([null, ['shared'], ['shared'], []])];
      const person = world.pick(['admin', world.someone('owner', world.parents.get(name) ?? name)]);
      return {
        label: `${person}: hold ${name} to ${JSON.stringify(classes)}`,
        async act() {
          const { status } = await world.as(person).call('PUT', `/tenants/${name}/allowed-classes`, { classes });
          if (status === 200) world.classLists.set(name, classes);
        },
      };
    },
  ],
  'apply the export for Git': [
    2,
    (world: World) => ({
      label: 'kubectl: apply the export for Git, unchanged',
      async act() {
        const { text } = await world.as('admin').get('/organisations.yaml');
        for (const each of parseAllDocuments(text)) await world.platform.kube.apply(ORGANISATIONS, each.toJS());
        await organisationsApplied(world);
      },
    }),
  ],
  'import a team from CSV': [
    1,
    (world: World) => {
      const name = world.pick(world.state.tenants.filter((each) => !world.parents.has(each)));
      const text = `organisation,owners,quota,adopt\n${name},serviceaccount:people/${world.pick(PEOPLE)},${world.pick(['', 0, 9])},${world.pick(['', 'yes', 'yes'])}\n`;
      return importing(world, 'admin', '', text, () => organisationsApplied(world));
    },
  ],
};

/** What someone else is likely to do while a plan is on screen, since it would make that plan grow. */
export const RIVALS = {
  restore: ['write a ConfigMap', 'write a Widget'],
  delete: ['set the policy', 'turn the class', 'snapshot'],
  'change in bulk': ['set the policy', 'set the expiry'],
  unprotect: ['set the expiry'],
  'set the expiry': ['set the policy'],
  'set a member': ['create a project', 'give a project another parent'],
  'add a pipeline': ['create a project', 'give a project another parent'],
  'turn the class': ['create', 'set the expiry'],
  move: ['set a member'],
  clone: ['set a member'],
  'roll back': ['set a member', 'set a quota'],
  'start the controllers': ['write an orphan'],
  'delete the add-on': ['write a Widget', 'create'],
};

/** What often comes next. Most faults need a few particular steps in a row, which blind chance seldom takes. */
export const SEQUELS = {
  create: ['write a ConfigMap', 'write a Widget'],
  'write a ConfigMap': ['snapshot', 'restore', 'protect'],
  'write a Widget': ['restore', 'snapshot', 'protect', 'write the add-on'],
  'write an orphan': ['start the controllers'],
  'write the add-on': ['write a Widget', 'delete the add-on', 'name the add-on in the class'],
  snapshot: ['write a Widget', 'write a ConfigMap', 'clone'],
  'schedule snapshots': ['schedule snapshots', 'delete a snapshot', 'restore'],
  'require snapshots in the class': ['require snapshots in the class', 'delete'],
  freeze: ['write a ConfigMap', 'restore', 'delete', 'set the expiry', 'move', 'delete a snapshot', 'write the add-on'],
  protect: ['set the expiry'],
  'add a pipeline': ['run a job'],
  'run a job': ['remove a pipeline', 'apply the export for Git', 'give a project another parent'],
  'set the expiry': ['change in bulk', 'unprotect', 'import a copy'],
  'bind a role by hand': ['apply the export for Git'],
  delete: ['bring back', 'purge'],
  'hold a tenant to classes': ['create', 'move', 'clone', 'import a copy', 'hold a tenant to classes'],
  move: ['roll back', 'set a quota', 'delete a project'],
};

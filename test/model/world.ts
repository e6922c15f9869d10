import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { ROLE_BINDINGS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { createWithNamespace } from '@/server/kube/create';
import { apiAs, cp } from '../support/api';
import { tokenOf } from '../support/chart';
import { startCiIssuer } from '../support/ci-issuer';
import { etcdAt } from '../support/etcd';
import { clientFor } from '../support/kube';
import { startPlatform } from '../support/platform';
import { beyondPlan, despiteFreeze, Knowledge } from './judge';
import { observe, ROLES } from './observe';

export const PEOPLE = ['ann', 'bo', 'cy', 'di'];
export const subjectOf = (name: string) => ({ kind: 'ServiceAccount', namespace: 'people', name });

/** What someone looks at after every step. */
const PAGES =
  '/control-planes /control-planes.csv /tenants /namespaces /findings /activity?limit=200 /activity.csv /search?q=x /overview /classes /blueprints /deleted-control-planes /retained-data /access /bulk-changes /routing'.split(
    ' ',
  );

/** A sandbox with an operator, the webhook and snapshots, a few people, and dice. */
export class World {
  platform;
  etcd;
  store;
  /** What is there now. */
  state;
  /** The control plane that the last operations were about. Faults need several in a row on the same one. */
  focus;
  /** Each project's organisation or parent project. */
  parents = new Map<string, string>();
  /** The lists of classes that tenants have been given. */
  classLists = new Map<string, string[]>();
  /** The issuer of CI jobs' tokens, and the pipelines that have been added. */
  issuer;
  pipelines = [];
  log: string[] = [];
  /** How often each operation was applied, and how often refused. */
  tally = new Map<string, number>();
  private readonly tokens = {};
  private readonly knowledge = new Knowledge();
  /** The names and paths of all the control planes and projects that each tenant has ever held. */
  private readonly history = new Map<string, string[]>();
  private readonly dice;
  /** The snapshots that confirmed plans said would be erased. One that a restore pushes out goes up to a minute later. */
  private readonly promised = [];
  /** Each marker that a cluster path has held, as `path marker`. */
  private readonly everHeld = new Set<string>();
  private serial = 0;

  constructor(seed: number) {
    this.dice = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 100_000 }).values();
  }

  async start() {
    const platform = (this.platform = await startPlatform());
    this.etcd = etcdAt(platform.kubernetes.etcd.url, platform.kubernetes.pki);
    this.store = join(platform.directory, 'store');
    this.issuer = await startCiIssuer();
    await platform.serve([
      '--pipeline-issuer',
      this.issuer.url,
      '--snapshot-store',
      this.store,
      '--controllers-url',
      platform.url.replace('http:', 'https:'),
    ]);
    this.tokens.admin = platform.adminToken;
    for (const name of PEOPLE) {
      await createWithNamespace(platform.kube, SERVICE_ACCOUNTS, { metadata: { namespace: 'people', name } });
      this.tokens[name] = await tokenOf(platform.kube, { namespace: 'people', name });
    }
    const admin = this.as('admin');
    const [first, second, project] = [this.name('tn'), this.name('tn'), this.name('tn')];
    this.parents.set(project, first);
    for (const [path, body] of [
      ['/classes', { name: 'shared', default: true }],
      ['/tenants', { name: first, owner: subjectOf('ann') }],
      ['/tenants', { name: second, owner: subjectOf('bo') }],
      ['/tenants', { name: project, parent: first, owner: subjectOf('cy') }],
    ])
      await expect.poll(async () => (await admin.post(path, body)).status).toBe(201);
    await this.settle();
  }

  roll = (sides: number) => this.dice.next().value % sides;
  pick = (choices) => (choices.length > 0 ? choices[this.roll(choices.length)] : undefined);
  name = (prefix: string) => `${prefix}${++this.serial}x`;

  /** Usually someone who has at least this role in the tenant, and now and then anybody. */
  someone(role: string, tenant: string) {
    const entitled = PEOPLE.filter((each) => this.state.roles.get(`${each} ${tenant}`) >= ROLES.indexOf(role));
    return this.roll(12) === 0 ? this.pick(PEOPLE) : (this.pick(entitled) ?? 'admin');
  }

  /** The API as one person. Every reply is searched for names that they have no right to. */
  as(person: string) {
    const api = apiAs(this.platform.url, this.tokens[person]);
    const call = async (method, path, body = undefined) => {
      const reply = await api.call(method, path, body);
      if (reply.status >= 500 && reply.body?.error?.code !== 'Unavailable')
        this.fail(`${method} ${path} failed: ${reply.text}`);
      // A refusal may repeat what was asked.
      const asked = `${path} ${JSON.stringify(body)}`;
      const leaks =
        person === 'admin' ? [] : this.knowledge.leaksTo(person, reply.text).filter((name) => !asked.includes(name));
      if (leaks.length > 0) this.fail(`${person} learnt of ${leaks} from ${method} ${path}: ${reply.text}`);
      if (reply.status < 300 && method !== 'GET') this.knowledge.learn(person, asked);
      return reply;
    };
    return { call, get: (path) => call('GET', path), post: (path, body) => call('POST', path, body) };
  }

  /** A Kubernetes client inside a control plane. */
  async enter({ namespace, name }) {
    return clientFor((await this.as('admin').get(`${cp(namespace, name)}/kubeconfig`)).text);
  }

  /** Resolves to a job once it has ended, and fails if it never does. */
  async ended(person: string, path: string) {
    let job;
    await this.until(`the job ${path} to end`, async () => {
      job = (await this.as(person).get(path)).body;
      return job.phase !== 'Running';
    });
    if (job.phase === 'Interrupted') this.fail(`the job ${path} stopped halfway: ${JSON.stringify(job)}`);
    return job;
  }

  /** Waits until nothing more is going to happen by itself in the next few seconds, and takes that as the state. */
  async settle() {
    let last = '';
    await this.until('the platform to settle', async () => {
      this.state = await observe(this);
      const { planes, roles, objects, snapshots } = this.state;
      const rows = (await this.as('admin').get('/control-planes')).body.items;
      const now = JSON.stringify([planes, [...roles], [...objects], [...snapshots]]);
      const wasSame = now === last;
      last = now;
      const isDue = ({ isGoing, goesAt, expiry }) =>
        isGoing || goesAt < Date.now() + 5_000 || (expiry > Date.now() && expiry < Date.now() + 5_000);
      return (
        wasSame &&
        !planes.some(isDue) &&
        rows.length === planes.length &&
        rows.every(({ ready }) => ready) &&
        (await this.rolesHaveSpread())
      );
    });
    const remember = (tenant, ...names) =>
      this.history.set(tenant, [...new Set([...(this.history.get(tenant) ?? []), ...names])]);
    for (const { namespace, key, path } of this.state.planes) remember(namespace, key, path);
    for (const [project, parent] of this.parents) remember(parent, project);
    this.knowledge.learnFrom(this.state, this.parents, this.history);
  }

  /** Every binding that is passed down has reached the projects, and none that was taken back is left there. */
  private async rolesHaveSpread() {
    const { items } = await this.platform.kube.list(ROLE_BINDINGS);
    const held = (tenant, test) =>
      items
        .filter(({ metadata }) => metadata.namespace === tenant && test(metadata))
        .flatMap(({ roleRef, subjects = [] }) => subjects.map(({ name }) => `${name} ${roleRef.name}`));
    return this.state.tenants.every((tenant) => {
      const above = held(this.parents.get(tenant), ({ name }) => !name.startsWith('by-hand'));
      const copies = held(tenant, ({ labels }) => labels?.['planedeck.dev/inherited-from']);
      const own = held(tenant, () => true);
      return above.every((each) => own.includes(each)) && copies.every((each) => above.includes(each));
    });
  }

  /** Does something, and fails if more was erased or opened than the effects that it resolves to. */
  async step(label: string, act) {
    const before = this.state;
    for (const [key, marker] of before.objects) this.everHeld.add(`${key.split(' ')[0]} ${marker}`);
    this.log.push(label);
    const effects = (await act()) ?? [];
    await this.settle();
    const faults = beyondPlan(before, this.state, [...effects, ...this.promised], PEOPLE, this.everHeld);
    this.promised.push(...effects.filter(({ type, what }) => type === 'erased' && what === 'snapshot'));
    if (faults.length > 0) this.fail(`Beyond the plan, ${faults.join('; ')}.\nThe plan: ${JSON.stringify(effects)}`);
    this.requireAllowedClasses(before);
    const thawed = despiteFreeze(before, this.state, /DELETE \S+\/freeze/.test(label));
    if (thawed.length > 0) this.fail(`Despite a freeze, ${thawed.join('; ')}.`);
    const reader = this.as(this.pick(PEOPLE));
    await Promise.all(PAGES.map((page) => reader.get(page)));
  }

  /** Every control plane has the default class, and none comes into a tenant that may not use it. */
  private requireAllowedClasses(before) {
    for (const { key, namespace, className } of this.state.planes) {
      if (!className) this.fail(`${key} has no class.`);
      if (before.planes.some((each) => each.key === key)) continue;
      for (let tenant = namespace; tenant; tenant = this.parents.get(tenant))
        if (this.classLists.get(tenant)?.includes(className) === false)
          this.fail(`${key} has arrived, although ${tenant} may not use the class ${className}.`);
    }
  }

  async hasNoSnapshots(path: string) {
    return ![...(await observe(this)).snapshots.values()].includes(path);
  }

  count(outcome: string) {
    this.tally.set(outcome, (this.tally.get(outcome) ?? 0) + 1);
  }

  async until(what: string, isSo) {
    for (const deadline = Date.now() + 120_000; !(await isSo()); await new Promise((next) => setTimeout(next, 60)))
      if (Date.now() > deadline) this.fail(`Gave up waiting for ${what}.`);
  }

  fail(message: string): never {
    throw new Error(
      `${message}\n\nThe steps were:\n${this.log.map((line, index) => `${index + 1}. ${line}`).join('\n')}`,
    );
  }
}

import { InvalidArgumentError, type Command, type Option } from 'commander';
import { AppError } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import type { Details, MemberSubject, TenantDetail, TenantRow } from '@/lib/tenants/api';
import { listSome } from '@/lib/text';
import { flag, parseNonEmpty } from '../options';
import { facts, note, print, table } from '../output';
import { connectToPlanedeck, type ClientOptions } from './connection';
import { asPlatform, dryRunFlag, TENANT_ARGUMENT, yesFlag } from './flags';
import { kindFlag, subjectOf } from './members';
import { makeChange, type PlanOptions } from './planned';

export function tenantCommands(): Command[] {
  return [
    asPlatform('tenants', 'list the tenants that you can see, or show one')
      .argument('[tenant]', "a tenant's name", parseNonEmpty)
      .action(listTenants),
    withSettings(asPlatform('create-tenant', 'create an organisation or a project, after showing the plan'))
      .addOption(flag('--parent <tenant>', 'make it a project of this tenant').argParser(parseNonEmpty))
      .addOption(flag('--owner <member>', 'its first owner').argParser(parseNonEmpty))
      .addOption(kindFlag('the kind of member that --owner names'))
      .addOption(dryRunFlag())
      .addOption(yesFlag())
      .action(createTenant),
    withSettings(asPlatform('edit-tenant', "change a tenant's quota, details or allowed classes"))
      .addOption(
        flag('--allowed-classes <names>', 'allow only these classes, separated by commas').argParser((names) =>
          names.split(',').map((name) => parseNonEmpty(name).trim()),
        ),
      )
      .addOption(flag('--any-class', 'remove its own list of allowed classes').conflicts('allowedClasses'))
      .action(editTenant),
    asPlatform('delete-tenant', 'delete an empty tenant and its namespace, after showing the plan')
      .argument(...TENANT_ARGUMENT)
      .addOption(flag('--keep-namespace', 'remove it from the tenant tree, but keep its namespace'))
      .addOption(dryRunFlag())
      .addOption(yesFlag())
      .action(deleteTenant),
  ];
}

interface Settings extends Details {
  quota?: number | 'none';
}

function withSettings(command: Command): Command {
  const detail = (syntax: string, what: string): Option => flag(syntax, `${what}; "" for none`);
  return command
    .argument(...TENANT_ARGUMENT)
    .addOption(
      flag('--quota <number>', 'how many control planes it and its projects may have, or "none"').argParser(parseQuota),
    )
    .addOption(detail('--display-name <text>', 'the name that the dashboard shows'))
    .addOption(detail('--contact <text>', 'whom to ask, such as an email address'))
    .addOption(detail('--cost-centre <text>', 'who pays for it'));
}

function parseQuota(value: string): Settings['quota'] {
  if (value !== 'none' && !/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number, or "none".');
  return value === 'none' ? value : Number(value);
}

const quotaIn = ({ quota }: Settings): number | null | undefined => (quota === 'none' ? null : quota);
const detailsIn = ({ displayName, contact, costCentre }: Settings): Details => ({ displayName, contact, costCentre });
const describeQuota = ({ quota }: Pick<TenantRow, 'quota'>): string => String(quota ?? 'none');

async function listTenants(name: string | undefined, options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  if (name) {
    const tenant = await call('GET /tenants/{name}', { params: { name } });
    return print(options.output, tenant, describeTenant(tenant));
  }
  const { items, deleting, stalled } = await call('GET /tenants', {});
  for (const each of deleting) note(`${each.name} is being deleted. ${each.waitsFor.join(' ')}`.trim());
  for (const each of stalled) note(`The Organisation ${each.name} cannot be applied. ${each.message}`);
  if (items.length === 0 && !options.output) return note('You can see no tenants.');
  const rows = items.map((each) => [
    each.name,
    each.kind,
    each.parent ?? '',
    String(each.controlPlanes),
    describeQuota(each),
    each.displayName ?? '',
  ]);
  const heading = ['NAME', 'KIND', 'PARENT', 'CONTROL PLANES', 'QUOTA', 'DISPLAY NAME'];
  print(options.output, { items }, table([heading, ...rows]));
}

function describeTenant(tenant: TenantDetail): string {
  const { inherited, allowedClasses, declaredBy, limitedBy } = tenant;
  return facts({
    Name: tenant.name,
    'Display name': tenant.displayName,
    Kind: tenant.kind,
    Parent: tenant.parent,
    Projects: listSome(
      tenant.projects.map(({ name }) => name),
      20,
    ),
    'Control planes': String(tenant.controlPlanes),
    Quota: describeQuota(tenant) + (tenant.quotaEnforced || tenant.quota === null ? '' : ', which is not enforced'),
    'Also limited by': limitedBy && `the ResourceQuota ${limitedBy.name}, to ${limitedBy.limit}`,
    Classes: allowedClasses.effective ? allowedClasses.effective.join(', ') || 'none' : 'any',
    Contact: tenant.contact ?? inherited.contact,
    'Cost centre': tenant.costCentre ?? inherited.costCentre,
    'Declared by': declaredBy && `the Organisation ${declaredBy.name}. ${declaredBy.fault ?? ''}`,
  });
}

async function createTenant(
  name: string,
  options: PlanOptions & Settings & { parent?: string; owner?: string; kind: MemberSubject['kind'] },
): Promise<void> {
  const owner = options.owner === undefined ? undefined : subjectOf(options.owner, options.kind);
  const { call } = await connectToPlanedeck(options);
  const body = { name, parent: options.parent, quota: quotaIn(options), owner, ...detailsIn(options) };
  const created = await makeChange(`Create the tenant ${name}?`, options, (query) =>
    call('POST /tenants', { body, query }),
  );
  if (!created) return;
  created.warnings.forEach(note);
  const what = created.parent ? `project ${name} of ${created.parent}` : `organisation ${name}`;
  print(options.output, created, `The ${what} was created. Its quota is ${describeQuota(created)}.`);
}

async function editTenant(
  name: string,
  options: ClientOptions & Settings & { allowedClasses?: string[]; anyClass?: boolean },
): Promise<void> {
  const [quota, details] = [quotaIn(options), detailsIn(options)];
  const classes = options.anyClass ? null : options.allowedClasses;
  const hasDetails = Object.values(details).some((value) => value !== undefined);
  if (quota === undefined && classes === undefined && !hasDetails)
    throw new AppError('Invalid', 'Say what to change, such as --quota 10. Add --help to see the flags.');
  const { call } = await connectToPlanedeck(options);
  const params = { name };

  // These are three calls. The two that have a dry run are tried first, so that a refusal changes nothing.
  const limits = async (dryRun?: boolean): Promise<void> => {
    if (quota !== undefined) await call('PATCH /tenants/{name}', { params, body: { quota }, query: { dryRun } });
    if (classes === undefined) return;
    const change = await call('PUT /tenants/{name}/allowed-classes', { params, body: { classes }, query: { dryRun } });
    if (dryRun) return;
    if (change.newlyOutside > 0)
      note(`This leaves ${plural(change.newlyOutside, 'control plane')} running without an allowed class.`);
    if (change.projectsWithoutClass > 0)
      note(`This leaves ${plural(change.projectsWithoutClass, 'project')} with no class at all.`);
  };
  await limits(true);
  if (hasDetails) await call('PATCH /tenants/{name}/details', { params, body: details });
  await limits();
  const tenant = await call('GET /tenants/{name}', { params });
  print(options.output, tenant, describeTenant(tenant));
}

async function deleteTenant(name: string, options: PlanOptions & { keepNamespace?: boolean }): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const { keepNamespace } = options;
  const params = { name };
  // So that the answer is about the tenant that was shown, and not another of its name.
  const { uid } = await call('GET /tenants/{name}', { params });
  const question = keepNamespace ? `Take ${name} out of the tree?` : `Delete the tenant ${name}?`;
  const deleted = await makeChange(question, options, (query) =>
    call('DELETE /tenants/{name}', { params, query: { ...query, uid, keepNamespace } }),
  );
  const words = keepNamespace
    ? `${name} is no longer a tenant. Its namespace stays.`
    : `The tenant ${name} was deleted.`;
  if (deleted) print(options.output, deleted, words);
}

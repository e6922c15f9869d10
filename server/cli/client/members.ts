import type { Command, Option } from 'commander';
import { AppError } from '@/lib/errors';
import { keyOf, refOf } from '@/lib/kube/object';
import { pipelineKey, pipelineOfSubject } from '@/lib/rbac/pipelines';
import { describeRoles } from '@/lib/rbac/roles';
import type { Member, MemberRemoval, MemberSubject } from '@/lib/tenants/api';
import { MEMBER_ROLES, type MemberRole } from '@/lib/tenants/kinds';
import { describeSubject } from '@/lib/tenants/subjects';
import { flag, parseNonEmpty } from '../options';
import { note, plain, print, table } from '../output';
import { connectToPlanedeck, type ClientOptions } from './connection';
import { asPlatform, dryRunFlag, TENANT_ARGUMENT, yesFlag } from './flags';
import { makeChange, type PlanOptions } from './planned';
import { onThisServer } from './servers';

type Kind = MemberSubject['kind'];

export function memberCommands(): Command[] {
  const onMember = (name: string, description: string): Command =>
    asPlatform(name, description)
      .argument(...TENANT_ARGUMENT)
      .argument('<member>', "a user's or a group's name, or a service account's NAMESPACE/NAME", parseNonEmpty)
      .addOption(kindFlag('the kind of member'))
      .addOption(dryRunFlag())
      .addOption(yesFlag());
  return [
    asPlatform('members', "list a tenant's members")
      .argument(...TENANT_ARGUMENT)
      .action(listMembers),
    onMember('add-member', 'add a member to a tenant or change their role, after showing the plan')
      .addOption(
        flag(
          '--role <role>',
          `their role, which also holds in the tenant's projects. ${describeRoles(MEMBER_ROLES).join(' ')}`,
        )
          .choices(MEMBER_ROLES)
          .makeOptionMandatory(),
      )
      .action(addMember),
    onMember('remove-member', 'remove a member after showing the plan, and list the access that does not end')
      .addOption(flag('--everywhere', "also remove the roles that they were given in the tenant's projects"))
      .addOption(flag('--force', 'even if they are its last owner'))
      .action(removeMember),
  ];
}

export const kindFlag = (description: string): Option =>
  flag('--kind <kind>', description)
    .choices(['User', 'Group', 'ServiceAccount'] satisfies Kind[])
    .default('User');

export function subjectOf(given: string, kind: Kind): MemberSubject {
  if (kind !== 'ServiceAccount') return { kind, name: given };
  if (!/^[^/]+\/[^/]+$/.test(given)) throw new AppError('Invalid', 'Name a service account as NAMESPACE/NAME.');
  return { kind, ...refOf(given) };
}

function sourceOf(member: Member): string {
  const { inheritedFrom, managedBy } = member;
  const pipeline = pipelineOfSubject(member);
  return [
    pipeline && `as the pipeline ${pipelineKey(pipeline)}`,
    inheritedFrom && `inherited from ${inheritedFrom}`,
    managedBy && `managed by ${managedBy}`,
  ]
    .filter(Boolean)
    .join(', ');
}

async function listMembers(name: string, options: ClientOptions): Promise<void> {
  const { call } = await connectToPlanedeck(options);
  const { items } = await call('GET /tenants/{name}/members', { params: { name } });
  if (items.length === 0 && !options.output) return note(`${name} has no members.`);
  const rows = items.map((each) => [each.kind, keyOf(each), each.role, sourceOf(each)]);
  print(options.output, { items }, table([['KIND', 'NAME', 'ROLE', 'SOURCE'], ...rows]));
  if (!options.output) for (const line of describeRoles(items.map(({ role }) => role))) note(line);
}

async function addMember(
  name: string,
  member: string,
  options: PlanOptions & { kind: Kind; role: MemberRole },
): Promise<void> {
  const body = { ...subjectOf(member, options.kind), role: options.role };
  const { call } = await connectToPlanedeck(options);
  const question = `Give the ${describeSubject(body)} the role ${body.role} in ${name}?`;
  const added = await makeChange(question, options, (query) =>
    call('POST /tenants/{name}/members', { params: { name }, body, query }),
  );
  if (!added) return;
  for (const kept of added.keeps) note(describeKept(kept, name));
  print(options.output, added, `The ${describeSubject(added)} has the role ${added.role} in ${name}.`);
}

async function removeMember(
  name: string,
  member: string,
  options: PlanOptions & { kind: Kind; everywhere?: boolean; force?: boolean },
): Promise<void> {
  const subject = subjectOf(member, options.kind);
  const { everywhere, force } = options;
  const { call } = await connectToPlanedeck(options);
  const who = describeSubject(subject);
  const removed = await makeChange(`Remove the ${who} from ${name}?`, options, async (query) => {
    const reply = await call('DELETE /tenants/{name}/members', {
      params: { name },
      query: { ...subject, ...query, everywhere, force },
    });
    if (reply.lastOwner && !force)
      throw new AppError('LastOwner', `The ${who} is the last owner of ${name}. Add another first, or pass --force.`);
    if (query.dryRun) for (const line of whatRemains(reply)) note(plain(line));
    return reply;
  });
  if (removed) print(options.output, removed, `The ${who} was removed from ${name}.`);
}

function describeKept(member: Member, tenant: string): string {
  const source = sourceOf(member);
  return `They keep the role ${member.role} in ${tenant}${source && `, ${source}`}.`;
}

/** The access that outlasts a membership, each with the way to end it. */
function whatRemains({ keeps, kubeconfigs, holdings }: MemberRemoval): string[] {
  const { tokens, downloads, credentials, incomplete } = holdings;
  return [
    ...keeps.map((each) => describeKept(each, each.tenant)),
    ...tokens.flatMap(({ name, controlPlane }) =>
      name
        ? `The token ${name} still works. To revoke it: planedeck revoke-token ${keyOf(controlPlane)} ${name}${onThisServer()}`
        : [],
    ),
    kubeconfigs.notice,
    ...new Set(downloads.map(({ controlPlane }) => `The shared kubeconfig of ${keyOf(controlPlane)} was downloaded.`)),
    ...credentials.map(
      (each) =>
        `${each.user} ${each.via ? `made ${each.via}` : 'made or changed'} ${each.resource} ${keyOf(each)} in ` +
        `${keyOf(each.controlPlane)}. The Access page of the dashboard says how to end that.`,
    ),
    ...(incomplete ? ['A usage record cannot be read, so downloads and credentials may be missing here.'] : []),
  ];
}

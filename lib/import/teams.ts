import { findTable, type Row } from '../files/csv';
import { lineError, Mistakes } from '../files/text';
import { groupBy } from '../group-by';
import { labelFault } from '../kube/dns';
import { typeMeta } from '../kube/resources';
import { count } from '../numbers';
import { OPTIONAL_FIELDS } from '../organisations/import';
import type { MemberSubject } from '../tenants/api';
import { MEMBER_ROLES } from '../tenants/kinds';
import { ORGANISATIONS, type OrganisationSpec } from '../tenants/organisation';
import { MAX_QUOTA } from '../tenants/requests';
import { DETAIL_KEYS, DETAIL_NAMES, detailsOf } from '../tenants/tree';
import type { Manifest } from './api';

/* A spreadsheet of teams: one row for each organisation, and one for each of its projects. */

const COLUMNS = {
  organisation: ['organisation', 'organization', 'team'],
  project: ['project'],
  parent: ['parent'],
  quota: ['quota'],
  displayName: ['display name'],
  contact: ['contact'],
  costCentre: ['cost centre', 'cost center'],
  owner: ['owners', 'owner'],
  editor: ['editors', 'editor'],
  reader: ['readers', 'reader'],
  viewer: ['viewers', 'viewer'],
  adopt: ['adopt'],
  notes: ['notes', 'note', 'comments', 'comment', 'remarks', 'remark'],
};

type Column = keyof typeof COLUMNS;
type Team = Partial<Record<Column, string>> & {
  line: number;
  /** The headings of the columns for notes in which it has something. */
  unused: string[];
};

const plain = (heading: string): string => heading.toLowerCase().replace(/[\s_-]+/g, '');
const BY_HEADING = new Map(
  Object.entries(COLUMNS).flatMap(([column, headings]) =>
    headings.map((each) => [plain(each), column as Column] as const),
  ),
);
const columnOf = (heading: string): Column | undefined => BY_HEADING.get(plain(heading));

/** One Organisation object for each organisation in the table. Undefined if the text has no such table. */
export function readTeams(text: string): Manifest[] | undefined {
  const isHeader = (headings: string[]): boolean =>
    headings.some((each) => columnOf(each) === 'organisation') && headings.filter(columnOf).length > 1;
  const [header, ...rows] = findTable(text, isHeader) ?? [];
  if (!header) return undefined;
  const mistakes = new Mistakes();
  const teams = rows.map((row) => teamOf(header, row, mistakes));
  const unstated = OPTIONAL_FIELDS.filter((field) => !header.cells.some((heading) => columnOf(heading) === field));
  const manifests = [...groupBy(teams, ({ organisation = '' }) => organisation)].map(([name, its]) => {
    const unused = new Set(its.flatMap((team) => team.unused));
    const notes = [...unused].map((heading) => `The column "${heading}" is for your own notes, so it was not used.`);
    return { ...manifestOf(name, its, mistakes), unstated, notes };
  });
  mistakes.throwIfAny();
  return manifests;
}

function teamOf(header: Row, { line, cells }: Row, mistakes: Mistakes): Team {
  const team: Team = { line, unused: [] };
  for (const [index, cell] of cells.entries()) {
    const heading = header.cells[index] ?? '';
    const column = columnOf(heading);
    if (!cell) continue;
    if (column === 'notes') team.unused.push(heading.slice(0, 80));
    else if (!heading)
      mistakes.add(line, `cell ${index + 1} is under no heading. Put quotes round a cell that holds a list`);
    else if (!column) mistakes.add(header.line, unknownColumn(heading));
    else if (team[column]) mistakes.add(header.line, `there are two columns for "${COLUMNS[column][0]}"`);
    else team[column] = cell;
  }
  for (const column of ['organisation', 'project', 'parent'] as const) {
    const name = team[column];
    const fault = name && labelFault(name);
    if (fault)
      mistakes.add(line, `the ${column} "${name.slice(0, 80)}" ${fault}. A name for people goes under "display name"`);
  }
  if (!team.organisation) mistakes.add(line, 'the organisation is missing');
  return team;
}

/** It may be a misspelt quota or list of owners, so it cannot be passed over. */
function unknownColumn(heading: string): string {
  const known = Object.values(COLUMNS).map(([first]) => first);
  return `"${heading.slice(0, 80)}" is not one of the columns ${known.join(', ')}. Correct the heading, or call it "notes" to leave the column unused`;
}

function manifestOf(name: string, teams: Team[], mistakes: Mistakes): Manifest {
  const [own, ...twins] = teams.filter(({ project }) => !project);
  const projects = teams.filter(({ project }) => project);
  const line = (own ?? projects[0])?.line ?? 1;
  for (const twin of twins) {
    if (name) mistakes.add(twin.line, `${name} is already on line ${line}. List all its members in one row`);
    fieldsOf(twin, mistakes);
  }
  // Without it the organisation would have no limit and no owner, which nobody has asked for.
  if (name && !own) mistakes.add(line, `${name} needs a row of its own, with the project left empty`);
  if (own?.parent) mistakes.add(line, 'only a project has a parent');
  const spec: OrganisationSpec = {
    ...(own && fieldsOf(own, mistakes)),
    ...(projects.length > 0 && {
      projects: projects.map((team) => ({
        name: team.project ?? '',
        ...(team.parent && team.parent !== name && { parent: team.parent }),
        ...fieldsOf(team, mistakes),
      })),
    }),
  };
  const lines = projects.map((team, index) => [`spec.projects.${index}`, team.line] as const);
  return {
    content: { ...typeMeta(ORGANISATIONS), metadata: { name }, spec },
    lines: new Map([['', line], ...lines]),
  };
}

function fieldsOf(team: Team, mistakes: Mistakes): Omit<OrganisationSpec, 'projects'> {
  const { line, adopt } = team;
  // A spreadsheet saves a cell in its scientific format as it shows it, such as 1.0E+01.
  const quota = /^\d(\.\d+)?E\+\d\d$/i.test(team.quota ?? '') ? String(Number(team.quota)) : team.quota;
  if (quota && !/^\d+([.,]0{1,2})?$/.test(quota))
    mistakes.add(line, `the quota "${team.quota?.slice(0, 80)}" is not a whole number in plain digits`);
  else if (parseInt(quota ?? '') > MAX_QUOTA) mistakes.add(line, `a quota can be ${count(MAX_QUOTA)} at most`);
  if (adopt && !/^(yes|true|no|false)$/i.test(adopt)) mistakes.add(line, '"adopt" must be yes or no');
  for (const key of DETAIL_KEYS)
    if (/\p{Cc}/u.test(team[key]?.trim() ?? ''))
      mistakes.add(line, `the ${DETAIL_NAMES[key]} holds a line break or another control character`);
  const members = MEMBER_ROLES.flatMap((role) =>
    subjectsIn(team[role] ?? '', line, mistakes).map((subject) => ({ ...subject, role })),
  );
  return {
    ...detailsOf(team),
    ...(quota && { quota: parseInt(quota) }),
    ...(adopt && { adopt: /^[yt]/i.test(adopt) }),
    ...(members.length > 0 && { members }),
  };
}

/* One cell of a spreadsheet that lists members, such as `ada@example.com; group:cn=platform,dc=example,dc=com`. */

const PREFIX = /^(user|group|serviceaccount):\s*/i;
/** One part of an LDAP distinguished name (DN), such as `ou=groups`. */
const DN_PART = /^[a-z][\w.-]*\s*=/i;
const isDn = (text: string): boolean => DN_PART.test(text.replace(PREFIX, ''));

/** A separator counts only outside quotes, and not after a backslash, which is how a DN escapes one. */
function split(text: string, separator: ',' | ';'): string[] {
  return text.match(new RegExp(String.raw`(?:"[^"]*"|\\.|[^${separator}])+`, 'g')) ?? [];
}

function subjectsIn(cell: string, line: number, mistakes: Mistakes): MemberSubject[] {
  const items = cell.split('\n').flatMap((each) => split(each, ';'));
  return items
    .flatMap((item) => mistakes.attempt(() => namesIn(item, line)) ?? [])
    .flatMap((name) => mistakes.attempt(() => subjectOf(name, line)) ?? []);
}

/** A comma may part two members or belong to one name, and a wrong guess would give a stranger a role. */
function namesIn(item: string, line: number): string[] {
  const pieces: string[][] = [];
  for (const piece of split(item, ',').filter((each) => each.trim())) {
    const last = pieces.at(-1);
    if (last && isDn(last[0]?.trim() ?? '') && DN_PART.test(piece.trim())) last.push(piece);
    else pieces.push([piece]);
  }
  const names = pieces.map((each) => each.join(',').trim());
  const isWhole = (name: string): boolean => PREFIX.test(name) || /^(\S+@\S+|".*")$/.test(name);
  // A DN ends with its `dc` parts, so anything after them begins another.
  const isRunTogether = (name: string): boolean => isDn(name) && /,\s*dc\s*=[^,]*,(?!\s*dc\s*=)/i.test(name);
  if ((names.length > 1 && !names.every(isWhole)) || names.some(isRunTogether))
    throw lineError(
      line,
      `"${item.trim().slice(0, 80)}" could be one member or several. Separate members with ";", or put a name that holds a comma in quotes, as in group:"Sales, Europe"`,
    );
  return names;
}

/** `ada@example.com`, `group:payments` or `serviceaccount:ci/deployer`. */
function subjectOf(text: string, line: number): MemberSubject {
  const refuse = (fault: string): Error => lineError(line, `"${text.slice(0, 80)}" ${fault}`);
  const [, prefix] = PREFIX.exec(text) ?? [];
  const written = text.replace(PREFIX, '');
  const [, quoted] = /^"([^"]*)"$/.exec(written) ?? [];
  const name = quoted ?? written;
  if (!prefix && isDn(text))
    throw refuse(
      'looks like an LDAP name, or a piece of one. Write user: or group: before the whole name, and put quotes round its cell',
    );
  if (quoted === undefined) {
    if (/^"|"$/.test(name) && !isDn(name)) throw refuse('has a quotation mark out of place. Quote only the name');
    if (/@\S+\s/.test(name) && !isDn(name)) throw refuse('looks like two people. Separate them with ";"');
    if (/[<>]|^(users|groups|serviceaccounts):/i.test(name))
      throw refuse("is no user's name. Write ada@example.com, or group:NAME");
  }
  if (!/^s/i.test(prefix ?? '')) return { kind: /^g/i.test(prefix ?? '') ? 'Group' : 'User', name };
  const [namespace, account, ...rest] = name.split(/[/:]/);
  if (!namespace || !account || rest.length > 0)
    throw lineError(line, 'write a service account as serviceaccount:NAMESPACE/NAME');
  return { kind: 'ServiceAccount', namespace, name: account };
}

import { findTable, type Row } from '../files/csv';
import { lineError } from '../files/text';
import { groupBy } from '../group-by';
import { labelFault } from '../kube/dns';
import { typeMeta } from '../kube/resources';
import { count } from '../numbers';
import { OPTIONAL_FIELDS } from '../organisations/unstated';
import { DETAIL_NAMES, DETAIL_KEYS, detailsOf } from '../tenants/details';
import { MEMBER_ROLES } from '../tenants/kinds';
import { ORGANISATIONS, type OrganisationSpec } from '../tenants/organisation';
import { MAX_QUOTA } from '../tenants/requests';
import type { Manifest } from './api';
import { subjectsIn } from './members-cell';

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
type Team = Partial<Record<Column, string>> & { line: number };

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
  const teams = rows.map((row) => teamOf(header, row));
  const byOrganisation = groupBy(teams, (team) => nameIn(team, 'organisation'));
  const unstated = OPTIONAL_FIELDS.filter((field) => !header.cells.some((heading) => columnOf(heading) === field));
  return [...byOrganisation].map(([name, its]) => ({ ...manifestOf(name, its), unstated }));
}

function teamOf(header: Row, { line, cells }: Row): Team {
  const team: Team = { line };
  for (const [index, cell] of cells.entries()) {
    const heading = header.cells[index] ?? '';
    const column = columnOf(heading);
    if (!cell || column === 'notes') continue;
    if (!heading)
      throw lineError(line, `cell ${index + 1} is under no heading. Put quotes round a cell that holds a list`);
    if (!column) {
      const known = Object.values(COLUMNS).map(([first]) => first);
      throw lineError(
        header.line,
        `"${heading.slice(0, 80)}" is not one of the columns ${known.join(', ')}. Rename it, or remove it`,
      );
    }
    if (team[column]) throw lineError(header.line, `there are two columns for "${COLUMNS[column][0]}"`);
    team[column] = cell;
  }
  return team;
}

function nameIn(team: Team, column: 'organisation' | 'project' | 'parent'): string {
  const name = team[column];
  if (!name) throw lineError(team.line, `the ${column} is missing`);
  const fault = labelFault(name);
  if (fault)
    throw lineError(
      team.line,
      `the ${column} "${name.slice(0, 80)}" ${fault}. A name for people goes under "display name"`,
    );
  return name;
}

function manifestOf(name: string, teams: Team[]): Manifest {
  const [own, twin] = teams.filter(({ project }) => !project);
  const projects = teams.filter(({ project }) => project);
  if (twin) throw lineError(twin.line, `${name} is already on line ${own?.line}. List all its members in one row`);
  // Without it the organisation would have no limit and no owner, which nobody has asked for.
  if (!own) throw lineError(projects[0]?.line ?? 1, `${name} needs a row of its own, with the project left empty`);
  if (own.parent) throw lineError(own.line, 'only a project has a parent');
  const spec: OrganisationSpec = {
    ...fieldsOf(own),
    ...(projects.length > 0 && {
      projects: projects.map((team) => ({
        name: nameIn(team, 'project'),
        ...(team.parent && team.parent !== name && { parent: nameIn(team, 'parent') }),
        ...fieldsOf(team),
      })),
    }),
  };
  const lines = projects.map(({ line }, index) => [`spec.projects.${index}`, line] as const);
  return {
    content: { ...typeMeta(ORGANISATIONS), metadata: { name }, spec },
    lines: new Map([['', own.line], ...lines]),
  };
}

function fieldsOf(team: Team): Omit<OrganisationSpec, 'projects'> {
  const { line, adopt } = team;
  // A spreadsheet saves a cell in its scientific format as it shows it, such as 1.0E+01.
  const quota = /^\d(\.\d+)?E\+\d\d$/i.test(team.quota ?? '') ? String(Number(team.quota)) : team.quota;
  if (quota && !/^\d+([.,]0{1,2})?$/.test(quota))
    throw lineError(line, `the quota "${quota.slice(0, 80)}" is not a whole number in plain digits`);
  if (parseInt(quota ?? '') > MAX_QUOTA) throw lineError(line, `a quota can be ${count(MAX_QUOTA)} at most`);
  if (adopt && !/^(yes|true|no|false)$/i.test(adopt)) throw lineError(line, '"adopt" must be yes or no');
  const garbled = DETAIL_KEYS.find((key) => /\p{Cc}/u.test(team[key]?.trim() ?? ''));
  if (garbled) throw lineError(line, `the ${DETAIL_NAMES[garbled]} holds a line break or another control character`);
  const members = MEMBER_ROLES.flatMap((role) =>
    subjectsIn(team[role] ?? '', line).map((subject) => ({ ...subject, role })),
  );
  return {
    ...detailsOf(team),
    ...(quota && { quota: parseInt(quota) }),
    ...(adopt && { adopt: /^[yt]/i.test(adopt) }),
    ...(members.length > 0 && { members }),
  };
}

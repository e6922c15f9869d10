import { expect, test } from 'vitest';
import { readTeams } from './teams';

const specs = (text) => readTeams(text).map(({ content }) => [content.metadata.name, content.spec]);
const EXPECTED = [
  [
    'shop',
    {
      quota: 10,
      costCentre: '0042',
      members: [
        { kind: 'User', name: 'ada@example.com', role: 'owner' },
        { kind: 'Group', name: 'shop devs', role: 'owner' },
      ],
      projects: [
        { name: 'web', members: [{ kind: 'ServiceAccount', namespace: 'ci', name: 'deployer', role: 'owner' }] },
      ],
    },
  ],
];

test.each([
  [
    'clean',
    'organisation,project,quota,owners,cost centre\nshop,,10,ada@example.com;group:shop devs,0042\nshop,web,,serviceaccount:ci/deployer,\n',
  ],
  [
    'from a German Excel',
    'Team;Project;Quota;Owner;Cost Center\r\nshop;;10,00;"ada@example.com; group: shop devs";0042\r\nshop;web;;serviceaccount:ci:deployer;\r\n;;;;\r\n',
  ],
  [
    'with a title, notes and its project first',
    'Our teams\n\nNotes\tOrganization\tproject\tquota\towners\tcost_centre\nnew\tshop\tweb\t\tserviceaccount:ci/deployer\n\t shop \t\t10\t"ada@example.com\ngroup:shop devs"\t0042\n',
  ],
])('a table %s', (_, text) => expect(specs(text)).toEqual(EXPECTED));

test.each([
  ['team,quota,budget\na,1,5', /1.*"budget" is not one of the columns/],
  ['team,quota\nShop Team,1', /2.*display name/],
  ['team,quota\na,1.000', /2.*whole number/],
  ['team,quota\na,1.25E+01', /2.*whole number/],
  ['team,quota\na,1\na,2', /3.*already on line 2/],
  ['team,project\na,b', /2.*a row of its own/],
  ['team,owners\na,x@y.z,u@v.w', /2.*under no heading/],
  ['team,owners\na,x@y.z u@v.w', /2.*two people/],
  ['team,adopt\na,maybe', /2.*yes or no/],
])('%j is refused', (text, message) => expect(() => readTeams(text)).toThrow(message));

test('reports every mistake at once, in the order of the file', () => {
  const text = 'team,quota,owners,budget\nb,ten,x@y.z u@v.w,1\nBad Name,1,,2\nb,-1,,\n';
  const message =
    /^Line 1: "budget".*\nLine 2: the quota.*\nLine 2: .*two people.*\nLine 3: .*\nLine 4: .*\nLine 4: .*$/;
  expect(() => readTeams(text)).toThrow(message);
  const many = Array.from({ length: 50 }, (_, index) => `t${index},x`).join('\n');
  expect(() => readTeams(`team,quota\n${many}`)).toThrow(/Line 21: .*\nThese are the first 20 of 50 mistakes.$/);
});

test('takes a quota in scientific format, and says that remarks were not used', () => {
  expect(readTeams('team,quota,Remarks\nshop,1,new\nweb,1,\n').map(({ notes }) => notes)).toEqual([
    ['The column "Remarks" is for your own notes, so it was not used.'],
    [],
  ]);
  expect(specs('team,quota,Remarks\nshop,1.0E+01,new\n')).toEqual([['shop', { quota: 10 }]]);
});

test('YAML is no table', () => expect(readTeams('kind: Organisation\nteam: a, quota')).toBeUndefined());

test.each(['Shop\0', '\x1b[32mShop', '"Shop\nLtd"'])('refuses the display name %j', (cell) => {
  expect(() => readTeams(`organisation,display name\nshop,${cell}\n`)).toThrow('the display name holds a line break');
});

test.each(['Bo Li <bo@example.com>', 'groups:devs'])('refuses the owner %j, whom nobody would sign in as', (cell) => {
  expect(() => readTeams(`organisation,owners\nshop,${cell}\n`)).toThrow("is no user's name");
});

const ownersIn = (cell) =>
  specs(`organisation,owners\nshop,"${cell.replaceAll('"', '""')}"\n`)[0][1].members.map(
    ({ kind, name }) => `${kind} ${name}`,
  );

test.each([
  ['group:cn=platform,ou=groups,dc=example,dc=com', ['Group cn=platform,ou=groups,dc=example,dc=com']],
  ['group:CN=Ops, OU=Groups, DC=example; ada', ['Group CN=Ops, OU=Groups, DC=example', 'User ada']],
  ['user:mail=bo@x.y, ou=people', ['User mail=bo@x.y, ou=people']],
  [String.raw`user:cn=Li\, Bo\; Jr,dc=x`, [String.raw`User cn=Li\, Bo\; Jr,dc=x`]],
  ['group:cn=a,dc=x, group:cn=b,dc=x, bo@x.y', ['Group cn=a,dc=x', 'Group cn=b,dc=x', 'User bo@x.y']],
  ['ada@x.y, bo@x.y,', ['User ada@x.y', 'User bo@x.y']],
  ['group:"Sales, Europe"; bo', ['Group Sales, Europe', 'User bo']],
  [String.raw`CORP\ada;CORP\bo`, [String.raw`User CORP\ada`, String.raw`User CORP\bo`]],
])('the owners %j', (cell, expected) => expect(ownersIn(cell)).toEqual(expected));

test.each(['group:Sales, Europe', 'Li, Bo', 'group:cn=a,dc=x,cn=b,dc=x', 'group:cn=Sales, Europe,dc=x'])(
  'refuses %j, which could be one member or several',
  (cell) => expect(() => ownersIn(cell)).toThrow(/Line 2: .* could be one member or several/),
);

test('refuses a DN whose cell has no quotes, and so spills into the next columns', () => {
  expect(() => readTeams('team,owners,editors\nshop,group:cn=ops,ou=groups\n')).toThrow(
    '"ou=groups" looks like an LDAP',
  );
});

test('says which fields the file has no column for', () => {
  expect(readTeams('team,quota,contact\nshop,,\n')[0].unstated).toEqual(['parent', 'displayName', 'costCentre']);
});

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
  ['team,quota\na,1\na,2', /3.*already on line 2/],
  ['team,project\na,b', /2.*a row of its own/],
  ['team,owners\na,x@y.z,u@v.w', /2.*under no heading/],
  ['team,owners\na,x@y.z u@v.w', /2.*two people/],
  ['team,adopt\na,maybe', /2.*yes or no/],
])('%j is refused', (text, message) => expect(() => readTeams(text)).toThrow(message));

test('YAML is no table', () => expect(readTeams('kind: Organisation\nteam: a, quota')).toBeUndefined());

test.each(['Shop\0', '\x1b[32mShop', '"Shop\nLtd"'])('refuses the display name %j', (cell) => {
  expect(() => readTeams(`organisation,display name\nshop,${cell}\n`)).toThrow('the display name holds a line break');
});

test.each(['Bo Li <bo@example.com>', 'groups:devs'])('refuses the owner %j, whom nobody would sign in as', (cell) => {
  expect(() => readTeams(`organisation,owners\nshop,${cell}\n`)).toThrow("is no user's name");
});

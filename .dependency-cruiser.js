/** The base of lib/, lowest first. Each layer imports only from those before it. The features stand on them all. */
const LIB_LAYERS = [
  'problems/|plan/|(?!state|paths)[^/]+$',
  'kube/',
  '(state|paths)\\.ts',
  'schemas/',
  'rbac/',
  'gateway/',
  'names/',
  'claims/',
  'endpoints/',
  'fleet/',
  'guards/',
].map((layer) => `^lib/(${layer})`);

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

const DIRECTION = 'Imports run app → components → lib, and server → lib.';

const config = {
  forbidden: [
    forbid(
      'no-file-circles',
      'Move what both files need into the lower one, or into a third. Type imports count.',
      { path: '^(components|lib|server)/' },
      { circular: true },
    ),
    {
      ...forbid(
        'no-folder-circles',
        'Move what both folders need into the lower one. Type imports count.',
        { path: '^(components|lib|server)/' },
        { circular: true },
      ),
      scope: 'folder',
    },
    ...LIB_LAYERS.map((path, index) =>
      forbid(
        'lib-layers',
        'A layer of lib/ imports only from those before it in .dependency-cruiser.js.',
        { path },
        { path: '^lib/', pathNot: LIB_LAYERS.slice(0, index + 1) },
      ),
    ),
    forbid(
      'contract-on-top',
      'The contract is built from the rest of lib/.',
      { path: '^lib/(?!contract/)' },
      { path: '^lib/contract/' },
    ),
    forbid(
      'lib-is-pure',
      'lib/ runs in browser and server alike.',
      { path: '^lib/' },
      { path: ['^(app|components|server)/', '(^|node_modules/|@types/)(next|react)(/|$)'] },
    ),
    forbid(
      'lib-does-no-io',
      'lib/ runs in browser and server alike.',
      { path: '^lib/' },
      { dependencyTypes: ['core'] },
    ),
    forbid(
      'kubernetes-library-in-server',
      'The client library is large, and needs Node. Outside server/kube, use "import type".',
      { pathNot: '^server/kube/' },
      { path: '@kubernetes/client-node', dependencyTypesNot: ['type-only'] },
    ),
    forbid('components-direction', DIRECTION, { path: '^components/' }, { path: '^(app|server)/' }),
    forbid('server-direction', DIRECTION, { path: '^server/' }, { path: '^(app|components)/' }),
    forbid(
      'server-base',
      'Features build on the cluster, and register themselves with it. It imports none of them.',
      { path: '^server/(process|kube|cluster)/' },
      { path: '^server/', pathNot: '^server/(process|kube|cluster)/' },
    ),
    forbid(
      'features-apart',
      'Move what two features need into components/shared, or let a page in app/ put them together.',
      { path: '^components/([^/]+)/' },
      { path: '^components/', pathNot: '^components/($1|api|shared|ui)/' },
    ),
    forbid(
      'sandbox-from-cli',
      'Only server/cli may import the sandbox.',
      { pathNot: '^server/(cli|sandbox)/' },
      { path: '^server/sandbox/' },
    ),
    forbid(
      'independent-operator',
      "The sandbox's operator knows nothing of Planedeck's rules, or their agreement would prove nothing.",
      { path: '^server/sandbox/operator/' },
      { path: '^(lib|server)/(guards|claims|fleet|findings|operator)/' },
    ),
  ],
  options: {
    exclude: '\\.test(-d)?\\.ts$',
    doNotFollow: 'node_modules',
    moduleSystems: ['es6'],
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    skipAnalysisNotInRules: true,
    enhancedResolveOptions: { extensions: ['.ts', '.tsx', '.js'] },
  },
};

export default config;

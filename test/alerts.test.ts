import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { findProgram, pathDirectories } from '@/server/process/programs';
import { CHART, findHelm, render } from './support/chart';
import { removeDirectory, scratchDirectory } from './support/cli';
import { DASHBOARD, QUERIES } from './support/grafana';

const RULES = join(CHART, 'alerts.yaml');
const { rules } = parse(readFileSync(RULES, 'utf8')).groups[0];
const promtool = findProgram('promtool', pathDirectories(process.env));
const directory = scratchDirectory();
afterAll(() => removeDirectory(directory));

const CRITICAL = 'planedeck_findings{severity="critical"}';
const OPERATOR = 'planedeck_findings_by_code{code="OperatorNotRunning"}';
const [OVERDUE, FAILING] = ['overdue', 'failing'].map((reason) => `planedeck_snapshots_behind{reason="${reason}"}`);
const HEALTHY = {
  [OVERDUE]: '0x90',
  [FAILING]: '0x90',
  [CRITICAL]: '0x90',
  [OPERATOR]: '0x90',
  'planedeck_leader{pod="a"}': '1x90',
  'planedeck_leader{pod="b"}': '0x90',
  'planedeck_admission_reviews_total{result="Forbidden"}': '0+5x90',
  planedeck_cache_stale: '0x90',
  planedeck_unfinished_migrations: '0x90',
  planedeck_stalled_organisations: '0x90',
};

/** What differs from a healthy installation, one sample a minute, and the one alert that then fires. */
const CASES = [
  [{}, undefined],
  [{ [OPERATOR]: '0x88 1 1', [CRITICAL]: '0x88 1 1' }, undefined],
  [{ [OPERATOR]: '1x90', [CRITICAL]: '1x90' }, 'PlanedeckOperatorNotRunning'],
  [{ [CRITICAL]: '2x90' }, 'PlanedeckCriticalFindings'],
  [{ 'planedeck_leader{pod="a"}': '1x60', 'planedeck_leader{pod="b"}': '0x60' }, 'PlanedeckDown'],
  [{ 'planedeck_leader{pod="a"}': '0x90' }, 'PlanedeckNoLeader'],
  [{ 'planedeck_admission_reviews_total{result="Unavailable"}': '0+1x90' }, 'PlanedeckWebhookFailing'],
  [{ planedeck_cache_stale: '1x90' }, 'PlanedeckCacheStale'],
  [{ planedeck_unfinished_migrations: '0x60 1x29' }, undefined],
  [{ planedeck_unfinished_migrations: '1x90' }, 'PlanedeckMigrationUnfinished'],
  [{ planedeck_stalled_organisations: '1x90' }, 'PlanedeckOrganisationStalled'],
  [{ [FAILING]: '0x70 1x19' }, undefined],
  [{ [OVERDUE]: '1x70 0x19', [FAILING]: '0x70 1x19' }, 'PlanedeckSnapshotsBehind'],
];

test.skipIf(!promtool)('each alert fires in its own case, and in no other (needs promtool)', () => {
  const tests = CASES.map(([changes, firing]) => ({
    name: JSON.stringify(changes),
    interval: '1m',
    input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({ series, values })),
    alert_rule_test: rules.map(({ alert, labels, annotations }) => ({
      eval_time: '90m',
      alertname: alert,
      exp_alerts: alert === firing ? [{ exp_labels: labels, exp_annotations: annotations }] : [],
    })),
  }));
  const file = join(directory, 'test.json');
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], tests }));
  const { status, stdout, stderr } = spawnSync(promtool, ['test', 'rules', file], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
  expect(CASES.flatMap(([, firing]) => firing ?? []).sort()).toEqual(rules.map(({ alert }) => alert).sort());
});

describe.each(rules)('$alert', ({ alert, expr, annotations }) => {
  const fileAt = (path) => readFileSync(join(CHART, '../..', path), 'utf8');

  test('links to its section of the manual', () => {
    const [page, anchor] = annotations.runbook_url.split('#');
    expect([anchor, fileAt(page)]).toEqual([alert.toLowerCase(), expect.stringContaining(`## ${alert}\n`)]);
  });

  test('reads metrics that Planedeck has', () => {
    for (const [, name] of expr.matchAll(/planedeck_(\w+)/g))
      expect(fileAt('server/app/metrics.ts')).toMatch(new RegExp(`'(planedeck_)?${name}'`));
  });
});

test.skipIf(!(await findHelm()))(
  'the chart ships them on request, with links into the manual (needs helm)',
  async () => {
    const values = {
      webhook: { enabled: false },
      metrics: { alerts: { enabled: true, manualUrl: 'https://git.example.com/planedeck/docs' } },
    };
    const { spec } = (await render(values)).find(({ kind }) => kind === 'PrometheusRule');
    expect(spec.groups[0].rules.map(({ annotations }) => annotations.runbook_url)).toEqual(
      rules.map(({ annotations }) => `https://git.example.com/planedeck/${annotations.runbook_url}`),
    );
  },
);

test.skipIf(!promtool)("every query of Grafana's dashboard parses (needs promtool)", () => {
  const file = join(directory, 'queries.json');
  const recorded = QUERIES.map((expr, index) => ({ record: `query_${index}`, expr }));
  writeFileSync(file, JSON.stringify({ groups: [{ name: 'dashboard', rules: recorded }] }));
  const { stdout, stderr } = spawnSync(promtool, ['check', 'rules', file], { encoding: 'utf8' });
  expect(stdout + stderr).toContain(`SUCCESS: ${QUERIES.length} rules found`);
});

test.skipIf(!(await findHelm()))(
  "the chart ships the dashboard for Grafana's sidecar, and labels what Prometheus selects (needs helm)",
  async () => {
    const metrics = {
      serviceMonitor: true,
      interval: '30s',
      labels: { release: 'stack' },
      alerts: { enabled: true, labels: { role: 'rules' } },
      dashboard: { enabled: true, namespace: 'monitoring', annotations: { grafana_folder: 'Platform' } },
    };
    const objects = await render({ metrics, webhook: { enabled: false } });
    const [monitor, rule, dashboard] = ['ServiceMonitor', 'PrometheusRule', 'ConfigMap'].map((wanted) =>
      objects.find(({ kind }) => kind === wanted),
    );
    expect(monitor).toMatchObject({ metadata: { labels: metrics.labels }, spec: { endpoints: [{ interval: '30s' }] } });
    expect(rule.metadata.labels).toEqual({ ...monitor.metadata.labels, role: 'rules' });
    expect(dashboard.metadata).toMatchObject({
      namespace: 'monitoring',
      labels: { grafana_dashboard: '1' },
      annotations: metrics.dashboard.annotations,
    });
    expect(JSON.parse(dashboard.data['planedeck.json'])).toEqual(DASHBOARD);
  },
);

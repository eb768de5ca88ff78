// @ts-check
// Uses node-postgres on the database at the URL in the first argument, which has the tables orders and totals.
'use strict';

const assert = require('node:assert/strict');
const { Client, Pool } = require('pg');

const connectionString = process.argv[2];

/** @param {Client} client */
async function values(client) {
  await client.query('CREATE TABLE kinds (n int, big bigint, ratio float8, ok boolean, name text, data bytea, at timestamptz, doc jsonb, tags text[], note text)');
  const row = {
    n: -7, big: '9007199254740993', ratio: 0.1, ok: true, name: "it's ☃", data: Buffer.from([0, 255]),
    at: new Date('2024-02-29T01:02:03.456Z'), doc: { a: [1, null] }, tags: ['a,b', null], note: null,
  };
  const inserted = await client.query('INSERT INTO kinds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING *', Object.values(row));
  assert.deepEqual([inserted.command, inserted.rowCount, inserted.rows], ['INSERT', 1, [row]]);
  assert.deepEqual((await client.query('SELECT * FROM kinds WHERE n = ANY($1)', [[-7, 8]])).rows, [row]);
}

/** @param {Client} client */
async function transactions(client) {
  const lookUp = { name: 'look-up', text: 'SELECT orders, spent FROM totals WHERE customer = $1', values: ['ann'] };
  await client.query('BEGIN');
  await client.query('UPDATE orders SET amount = $1 WHERE id = $2', [7.25, 3]);
  assert.deepEqual((await client.query(lookUp)).rows, [{ orders: '2', spent: '37.25' }]);
  await assert.rejects(client.query('INSERT INTO orders VALUES ($1)', [1]), { code: '23505' });
  await assert.rejects(client.query(lookUp), { code: '25P02' });
  await client.query('ROLLBACK');
  assert.deepEqual((await client.query(lookUp)).rows, [{ orders: '2', spent: '35.00' }]);
}

/** @param {Client} client */
async function results(client) {
  await assert.rejects(client.query('SELECT amont FROM orders'), { code: '42703', position: '8' });
  const several = await client.query('SELECT 1 AS n; SELECT 2 AS n');
  assert.deepEqual([several].flat().map((result) => result.rows), [[{ n: 1 }], [{ n: 2 }]]);
  const paged = await client.query({ text: 'SELECT n FROM generate_series(1, $1::int) n', values: [25], rows: 10 });
  assert.equal(paged.rows.length, 25);
}

async function main() {
  const client = new Client({ connectionString });
  await client.connect();
  for (const check of [values, transactions, results]) {
    await check(client);
  }
  await client.end();

  const pool = new Pool({ connectionString, max: 4, statement_timeout: 60000, application_name: 'pool' });
  await Promise.all(Array.from({ length: 20 }, (_, i) => pool.query("INSERT INTO orders VALUES ($1, current_setting('application_name'), 1)", [100 + i])));
  await pool.end();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});

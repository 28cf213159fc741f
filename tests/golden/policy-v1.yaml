version: 1
deadline: 45m
attempt_timeout: 90s
poll_interval: 7s
trusted_origins: [https://westeurope.management.azure.com]
disabled_rules: [http.unavailable]
hosts:
  "*.private.test": gcp
status_words:
  Provisioned: succeeded
rules:
  - name: wait-for-quota
    verdict: { patient: 10m }
    when: { class: [quota] }
  - name: warming
    verdict: wait
    class: busy
    when: { code: [Warm*], unless_message: [for good] }
markers:
  - field: properties.phase
    values: [Retained]
    confirm_deletes_of: [widgets/*]
    purge_at: properties.purgeOn

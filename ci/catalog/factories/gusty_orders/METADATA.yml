schedule: "0 4 * * *"
catchup: false
default_args:
  owner: data
  start_date: 2024-01-01 00:00:00

name: shoppers

entities:
  - name: user
    id_types: [user_id]

model_folders:
  - models
